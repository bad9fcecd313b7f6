#include "compiler/kernel/attention/Attention.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/kernel/attention/LateDivision.h"
#include "compiler/kernel/attention/Mask.h"
#include "compiler/kernel/contraction/Product.h"
#include "compiler/kernel/schedule/Loops.h"

#include <cmath>

namespace kiln {
namespace {

/// A block has enough rows to reuse each panel, and under a mask few enough to
/// follow its edge.
constexpr int64_t kMinRows = 24, kMaxRows = 132, kMaxMaskedRows = 36;

/// Most tiles are this high, or a factor of it.
constexpr int64_t kTileRows = 6;

/// Checking the factors must be repaid by skipping at least this much.
constexpr double kMinSkipped = 0.15;

int64_t blockRowsOf(const Target &target, const Attention &attention,
                    bool isMasked) {
  double rowBytes = 8 * std::max(estimateTrips(attention.scores.column), 1.0);
  int64_t most = std::clamp<int64_t>(target.l2Bytes / 2.0 / rowBytes, kMinRows,
                                     isMasked ? kMaxMaskedRows : kMaxRows);
  std::optional<int64_t> rows = constantOf(extentOf(attention.row));
  if (!rows)
    return 2 * kMinRows;
  // The last block steps back, and a block's last tile does too.
  auto work = [&](int64_t size) {
    return llvm::divideCeil(*rows, size) * (llvm::alignTo(size, kTileRows) + 1);
  };
  int64_t best = std::min(most, *rows);
  for (int64_t size = best; 2 * size > most; --size)
    if (work(size) <= work(best))
      best = size;
  return best;
}

/// Adds the statements for one block of rows.
class BlockWriter {
public:
  BlockWriter(KernelBuilder &builder, const Attention &attention)
      : builder(builder), pool(builder.pool), attention(attention),
        live(liveColumnsOf(builder.constants, attention)),
        late(builder.options.strictFp ? std::nullopt
                                      : matchLateDivision(attention)),
        size(blockRowsOf(builder.target, attention, !live.empty())),
        block(pool.var(ceilDiv(extentOf(attention.row), size))) {}

  void write();

private:
  void enterBlock();
  /// `e` for the block's rows, with the two steps read from their scratch.
  Expr local(Expr e);
  Contraction local(Contraction contraction);
  Store storeOf(const RowStep &step);
  /// How many panels of scores this block needs.
  Expr livePanels(const Product &scores, Expr isNewBatch);
  /// Each takes how many columns the block needs.
  void addWeights(Expr columns);
  void addPowers(const LateDivision &division, Expr columns, unsigned lanes);
  Product outputProduct();

  KernelBuilder &builder;
  ExprPool &pool;
  const Attention &attention;
  std::vector<int64_t> live;
  std::optional<LateDivision> late;
  /// Under a late division, what each row's results must be multiplied by.
  BufferId factors = 0;
  int64_t size;
  Expr block, firstRow, offset;
  llvm::SmallDenseMap<BufferId, Place, 4> rows;
};

void BlockWriter::enterBlock() {
  Expr height = extentOf(attention.row), count = pool.index(size);
  firstRow = block * size;
  if (height.is(Op::Const))
    firstRow = builder.let(minOf(firstRow, height - size), 0, height - size);
  else
    count = builder.let(minOf(count, height - firstRow), 1, count);
  offset = pool.var(count);
  for (const RowStep *step : {&attention.scores, &attention.weights}) {
    // An odd number of cache lines apart, rows fall in different sets.
    Expr stride = ceilDiv(extentOf(step->column), 32) * 32 + 16;
    rows[step->buffer] = {builder.scratch(step->value->type, stride * size),
                          offset * stride};
  }
}

Expr BlockWriter::local(Expr e) {
  e = substitute(e, attention.row, firstRow + offset);
  return rewrite(e, Op::Load, [&](Expr read) {
    auto found = rows.find(read->value);
    return found == rows.end() ? read
                               : load(pool, read->type, found->second.buffer,
                                      found->second.position + read[1]);
  });
}

Contraction BlockWriter::local(Contraction contraction) {
  for (Expr *e : {&contraction.reduction, &contraction.left})
    *e = local(*e);
  contraction.batch = attention.batch;
  contraction.rows = {offset};
  return contraction;
}

Store BlockWriter::storeOf(const RowStep &step) {
  Place place = rows[step.buffer];
  return {place.buffer, place.position + step.column, local(step.value)};
}

Expr BlockWriter::livePanels(const Product &scores, Expr isNewBatch) {
  Expr all = scores.panelCount();
  std::vector<Bits> panels;
  for (size_t first = 0; first < live.size(); first += size) {
    auto start = live.begin() + std::min(first, live.size() - size);
    int64_t most = std::max<int64_t>(*std::max_element(start, start + size), 1);
    panels.push_back(llvm::divideCeil(most, scores.tile().width()));
  }
  if (panels.empty() ||
      llvm::sum_of(panels) > (1 - kMinSkipped) * all->value * panels.size())
    return all;

  // Two threads may both compute the rows that the last block repeats, and must
  // round them alike.
  if (live.size() % size != 0)
    panels.back() = panels.end()[-2] =
        std::max(panels.back(), panels.end()[-2]);

  // A skipped score must be minus infinity, and a skipped product zero.
  BufferId verdict = builder.scratch(Scalar::I1, pool.index(1));
  builder.when(isNewBatch, [&] {
    addLoops(builder,
             {{}, {verdict, pool.index(0), hasOrdinaryFactors(attention)}});
  });
  Expr maySkip = load(pool, Scalar::I1, verdict, pool.index(0));
  builder.remark("hoisted", "masked blocks of scores are skipped");
  Expr needed = load(pool, Scalar::I64,
                     builder.constants.addValues(Scalar::I64, panels), block);
  return builder.let(select(maySkip, needed, all), 1, all);
}

void BlockWriter::addWeights(Expr columns) {
  Stage stage{{offset, attention.weights.column}, storeOf(attention.weights)};
  if (columns != extentOf(attention.scores.column)) {
    llvm::SmallSetVector<Expr, 4> vars;
    vars.insert(stage.vars[1]);
    for (Expr loop : collect(stage.store.value, Op::Reduce))
      vars.insert(loop->loopVars()[0]);
    for (Expr var : vars) {
      Expr fewer = pool.var(columns);
      stage = *changeVars(stage, var, fewer, fewer);
    }
  }
  addLoops(builder, stage);
}

/// Rows are taken in the tile's whole vectors, with minus infinity past their
/// ends.
void BlockWriter::addPowers(const LateDivision &division, Expr columns,
                            unsigned lanes) {
  Place scores = rows[attention.scores.buffer],
        weights = rows[attention.weights.buffer];
  auto setFactors = [&](Expr value) {
    builder.add(Nest{.loops = {{offset}},
                     .stores = {{factors, offset, value}},
                     .reductionLanes = lanes,
                     .reductionUnroll = builder.leanness == 0 ? 4U : 1U,
                     .interleaves = true});
  };
  Expr width = extentOf(attention.scores.column);
  if (!floorMod(width, lanes).isConst(0)) {
    Expr lane = pool.var(lanes);
    builder.add(Nest{{{offset}, {lane, lanes}},
                     {{scores.buffer, scores.position + width + lane,
                       pool.real(Scalar::F32, -INFINITY)}}});
  }
  const Softmax &softmax = division.softmax;
  Expr column = pool.var(ceilDiv(columns, lanes) * lanes);
  Expr score = load(pool, Scalar::F32, scores.buffer, scores.position + column);
  // With all maxima found first, no row's powers wait for one.
  setFactors(reduce(Op::MaxNum, initOf(softmax.peak), score, column));
  Expr peak = load(pool, Scalar::F32, factors, offset);
  Expr power =
      build(Op::Keep, Scalar::F32,
            {rebuild(softmax.power, score - peak), weights.position + column},
            weights.buffer);
  Expr total = reduce(Op::Add, initOf(softmax.total), power, column);
  setFactors(replace(softmax.factor, softmax.total, total) * division.headroom);
}

Product BlockWriter::outputProduct() {
  auto [buffer, address, value] = attention.output;
  Contraction product = local(attention.second);
  value = local(value);
  if (late) {
    factors = builder.scratch(Scalar::F32, pool.index(size));
    product.right = product.right * (1 / late->headroom);
    Expr sum = reduce(Op::Add, initOf(product.reduction),
                      product.left * product.right, product.depth);
    value = replace(value, std::exchange(product.reduction, sum),
                    sum * load(pool, Scalar::F32, factors, offset));
  }
  return {builder, product, {buffer, local(address), value}};
}

void BlockWriter::write() {
  Exprs units = attention.batch;
  units.push_back(block);
  builder.splitIntoUnits(units, size * estimateTrips(attention.scores.column) *
                                    (estimateTrips(attention.first.depth) +
                                     estimateTrips(attention.second.columns)) /
                                    (builder.target.vectorBytes / 2.0));
  enterBlock();
  Product scores(builder, local(attention.first), storeOf(attention.scores));
  Product output = outputProduct();
  Expr zero = pool.index(0),
       isNewBatch = builder.isFirstUnit | equal(block, zero);
  for (Product *product : {&scores, &output})
    product->reserve(product->tileCount()->range.high, product->panelCount());
  builder.when(isNewBatch, [&] {
    for (Product *product : {&scores, &output})
      product->packRight({zero, product->panelCount()});
  });
  auto run = [&](Product &product, Expr panels, Expr depthLimit) {
    Span tiles{zero, product.tileCount()};
    product.packLeft(tiles, pool.boolean(true));
    product.multiply(tiles, {zero, panels}, depthLimit);
  };

  Expr panels = livePanels(scores, isNewBatch);
  Expr columns = extentOf(attention.scores.column), depthLimit;
  if (panels != scores.panelCount())
    depthLimit = columns = minOf(panels * scores.tile().width(), columns);
  run(scores, panels, {});
  if (late)
    addPowers(*late, columns, scores.tile().lanes);
  else
    addWeights(columns);
  run(output, output.panelCount(), depthLimit);

  builder.facts.family = "attention";
  builder.facts.tileSizes = {size, scores.tile().rows, scores.tile().width()};
  builder.facts.vectorLanes = scores.tile().lanes;
}

} // namespace

void scheduleAttention(KernelBuilder &builder, const Attention &attention) {
  BlockWriter(builder, attention).write();
}

} // namespace kiln
