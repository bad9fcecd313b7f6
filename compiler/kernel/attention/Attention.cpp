#include "compiler/kernel/attention/Attention.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/kernel/attention/Mask.h"
#include "compiler/kernel/contraction/Product.h"
#include "compiler/kernel/schedule/Loops.h"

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
  void addWeights(Expr columns);

  KernelBuilder &builder;
  ExprPool &pool;
  const Attention &attention;
  std::vector<int64_t> live;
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

/// `columns` is null for all of them.
void BlockWriter::addWeights(Expr columns) {
  Stage stage{{offset, attention.weights.column}, storeOf(attention.weights)};
  if (columns) {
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

void BlockWriter::write() {
  Exprs units = attention.batch;
  units.push_back(block);
  builder.splitIntoUnits(units, size * estimateTrips(attention.scores.column) *
                                    (estimateTrips(attention.first.depth) +
                                     estimateTrips(attention.second.columns)) /
                                    (builder.target.vectorBytes / 2.0));
  enterBlock();
  auto [buffer, address, value] = attention.output;
  Product scores(builder, local(attention.first), storeOf(attention.scores));
  Product output(builder, local(attention.second),
                 {buffer, local(address), local(value)});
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

  Expr panels = livePanels(scores, isNewBatch), columns;
  if (panels != scores.panelCount())
    columns = minOf(panels * scores.tile().width(),
                    extentOf(attention.scores.column));
  run(scores, panels, {});
  addWeights(columns);
  run(output, output.panelCount(), columns);

  builder.facts.family = "attention";
  builder.facts.tileSizes = {size, scores.tile().rows, scores.tile().width()};
  builder.facts.vectorLanes = scores.tile().lanes;
}

} // namespace

void scheduleAttention(KernelBuilder &builder, const Attention &attention) {
  BlockWriter(builder, attention).write();
}

} // namespace kiln
