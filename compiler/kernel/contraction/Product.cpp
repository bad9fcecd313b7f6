#include "compiler/kernel/contraction/Product.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/kernel/schedule/Invariants.h"
#include "compiler/kernel/schedule/Loops.h"

#include <cmath>

namespace kiln {
namespace {

/// With more steps than this, a call and a trip through memory cost too little
/// to be worth a tile of the kernel's own. So too if the epilogue costs more.
constexpr double kMaxFusedSteps = 96;
constexpr double kMaxFusedEpilogue = 12;

/// With this many rows, it is cheaper to widen a panel once than in each tile.
constexpr double kMinRowsToWiden = 24;

/// This many tiles share the fetching of the next panel from memory.
constexpr int64_t kMaxPrefetchParts = 8;

bool canPackEarly(KernelBuilder &builder, const Contraction &c) {
  constexpr double kSmall = 1 << 16, kMaxGrowth = 5;
  return builder.options.dataTiling && builder.constants.isConstant(c.right) &&
         !c.right->contains(Op::Check) && llvm::all_of(c.depth, isStatic) &&
         estimateTrips(c.depth) * estimateTrips(c.columns) <= 1LL << 40 &&
         estimateTrips(c.right->freeVars) <=
             kSmall + kMaxGrowth * builder.constants.elementsReadBy(c.right);
}

} // namespace

Product::Product(KernelBuilder &builder, Contraction contraction, Store store)
    : builder(builder), pool(builder.pool), columns(contraction.columns),
      total(pool.carried(contraction.reduction->type)) {
  bool isPackedEarly = canPackEarly(builder, contraction);
  Factors factors = chooseFactors(builder, contraction, isPackedEarly);
  Exprs vars = contraction.batch;
  vars.append(contraction.rows);
  vars.append(columns);
  auto hoisted = [&](Expr value) {
    Stage stage{vars, {store.buffer, store.address, value}};
    return hoistConstants(builder, useReciprocals(builder, stage, {}),
                          columns.back())
        .store.value;
  };
  store.value = hoisted(replace(store.value, contraction.reduction, total));

  Exprs heights = extentsOf(contraction.rows);
  Expr height = productOf(pool, heights), width = extentOf(columns.back());
  row = pool.var(height);
  Substitution flatten(contraction.rows, delinearize(row, heights));
  epilogue = mapStores(store, flatten)[0];
  init = flatten(hoisted(factors.init));
  Expr stride = strideOf(epilogue.address, columns.back());
  isTransposed = !stride || !stride.isConst(1);

  left.emplace(factors.format, flatten(factors.left), row, contraction.depth);
  Expr depth = tripsOf(pool, contraction.depth);
  // Sums that are stored as they are cost a microkernel nothing extra.
  bool isBare = isPackedEarly && epilogue.value == total && init.isConst(0) &&
                depth->range.low >= kMaxFusedSteps / 3;
  fused = builder.leanness == 0 && !isBare && !isTransposed &&
          width.is(Op::Const) && depth.is(Op::Const) &&
          depth->value <= kMaxFusedSteps * factors.format.group() &&
          costOf(epilogue.value) <= kMaxFusedEpilogue;
  mayTreatLastApart =
      columns.size() == 1 && width.is(Op::Const) && builder.leanness == 0;
  Fitting fitting{.mixesHeights =
                      !fused && height.is(Op::Const) && builder.leanness == 0,
                  .trims = mayTreatLastApart,
                  .pads = !fused};
  TileFormat format = factors.format;
  if (!format.dot && estimate(height) >= kMinRowsToWiden &&
      !builder.target.hasSparePipes && builder.leanness == 0)
    format.right = format.sum;
  shape = chooseTile(builder.target, format, height, width,
                     estimate(depth) / format.group(), fitting);
  fullTiles = tiles = ceilDiv(height, shape.rows);
  if (fitting.mixesHeights)
    fullTiles = height - tiles * (shape.rows - 1);
  right.emplace(builder, shape, factors, contraction, isPackedEarly);
}

double Product::panelBytes() const {
  return estimate(right->steps) * shape.bytesPerStep();
}

double Product::tileBytes() const {
  // Outer levels are a window's, whose rows the neighbouring tiles share.
  return estimate(left->levels.back().extent) * shape.rows *
         bytesOf(shape.format.leftWord());
}

double Product::tileCycles() const {
  return shape.cycles(builder.target, shape.rows, estimate(right->steps)) +
         (1 + costOf(epilogue.value)) * shape.rows * shape.vectors / 2;
}

Expr Product::startOf(Expr tile) const {
  Expr height = extentOf(row);
  if (fullTiles != tiles)
    return tile * (shape.rows - 1) + minOf(tile, fullTiles);
  // A fused tile steps back, so that its rows lie at fixed distances.
  return fused && height.is(Op::Const)
             ? minOf(tile * shape.rows, height - shape.rows)
             : tile * shape.rows;
}

Span Product::rowsOf(Span block) {
  Expr height = extentOf(row), last = block.first + block.count - 1;
  if (block.count == tiles)
    return {pool.index(0), height};
  Expr first = builder.let(startOf(block.first), 0, height - 1);
  Expr end = fullTiles != tiles ? startOf(last + 1)
                                : minOf(startOf(last) + shape.rows, height);
  bool isFull = fullTiles == tiles && floorMod(height, shape.rows).isConst(0);
  if (isFull)
    return {first, block.count * shape.rows};
  int64_t least = fullTiles != tiles ? shape.rows - 1 : 1;
  return {first,
          builder.let(end - first,
                      least * (fullTiles != tiles ? block.count->range.low : 1),
                      pool.index(block.count->range.high * shape.rows))};
}

Expr Product::directStride() const {
  Expr stride = strideOf(epilogue.address, row), height = extentOf(row);
  bool isExact = fullTiles != tiles || floorMod(height, shape.rows).isConst(0);
  // What steps back may be stored by two threads, so only finished sums may be.
  bool isWhole = chunkLength() == left->levels[0].extent;
  return epilogue.value == total && init.isConst(0) && !isTransposed &&
                 isWhole && isExact && stride && !stride.usesAny(columns) &&
                 (mayTreatLastApart || !isRagged())
             ? stride
             : Expr();
}

bool Product::isLastApart() const {
  return shape.trimmed ||
         (!fused && directStride() && isRagged() && !panelCount().isConst(1));
}

bool Product::isRagged() const {
  return !floorMod(extentOf(columns.back()) + shape.trimmed * shape.lanes,
                   shape.width())
              .isConst(0);
}

Expr Product::chunkLength() const {
  // A chunk of a panel stays in cache while the block's tiles pass over it.
  double most = builder.target.l2Bytes / 4.0;
  Expr extent = left->levels[0].extent;
  if (blockTiles == 1 || builder.leanness > 1 ||
      (right->steps.is(Op::Const) && panelBytes() <= most))
    return extent;
  double length = std::max(most / panelBytes() * estimate(extent), 1.0);
  if (extent.is(Op::Const))
    length = std::ceil(extent->value / std::ceil(extent->value / length));
  return pool.index(
      llvm::alignTo(uint64_t(length), left->levels.size() == 1 ? 4 : 1));
}

void Product::reserve(int64_t mostTiles, Expr blockPanels) {
  blockTiles = mostTiles;
  left->reserve(builder, pool.index(blockTiles * shape.rows));
  right->reserve(builder, blockPanels);
  if (!fused && (!directStride() || isRagged()))
    sums = builder.scratch(shape.format.sum,
                           pool.index(blockTiles * shape.rows * shape.width()));
}

void Product::packLeft(Span block, Expr isStale) {
  if (!packsLeft())
    return;
  Span rows = rowsOf(block);
  builder.when(isStale, [&] { left->pack(builder, rows); });
}

/// `what` is in terms of `row` and `columns`.
Stage Product::stageOver(Span rows, const PanelColumns &panel,
                         Store what) const {
  Exprs from = columns, to = panel.values;
  Stage stage{{pool.var(rows.count)}};
  from.push_back(row);
  to.push_back(rows.first + stage.vars[0]);
  stage.store = mapStores(what, Substitution(from, to))[0];
  stage.vars.insert(isTransposed ? stage.vars.begin() : stage.vars.end(),
                    panel.vars.begin(), panel.vars.end());
  return stage;
}

void Product::multiplyInRegisters(Span block, Span panels, int64_t vectors,
                                  Expr depthLimit) {
  Expr tile = pool.var(block.count), offset = pool.var(shape.rows);
  Expr panel = pool.var(panels.count);
  Expr index = startOf(block.first + tile) + offset;
  if (Expr height = extentOf(row); !height.is(Op::Const))
    index = minOf(index, height - 1);
  PanelColumns at = right->columnsOf(builder, panels.first + panel, vectors);

  Exprs depth;
  Place start = left->rowAt(row);
  for (auto [extent, stride] : left->levels)
    start.position =
        start.position +
        depth.emplace_back(pool.var(depthLimit ? depthLimit : extent)) * stride;
  Expr sum = shape.sum(
      init, load(pool, shape.format.leftWord(), start.buffer, start.position),
      right->panelAt(panels.first + panel), at.vector, at.lane, depth,
      builder.options.strictFp);
  Store store = epilogue;
  store.value = substitute(store.value, total, sum);
  Exprs from = columns, to = at.values;
  from.push_back(row);
  to.push_back(index);
  builder.add(
      Nest{.loops = {{tile},
                     {offset, 1, unsigned(shape.rows)},
                     {panel},
                     {at.vector, 1, unsigned(vectors)},
                     {at.lane, unsigned(shape.lanes)}},
           .stores = mapStores(store, Substitution(from, to)),
           .reductionUnroll = std::min(shape.unrollOn(builder.target), 2U)});
}

/// A tile touches a line or two in each of its rows, which no hardware
/// prefetcher foresees. Asked for now, they arrive while the sums are made.
void Product::prefetchEpilogue(Span rows, const PanelColumns &at) {
  double bytes = estimateTrips(row) * estimateTrips(columns) *
                 bytesOf(epilogue.value->type);
  if (bytes <= builder.target.l2Bytes / 2.0 || builder.leanness > 0 ||
      epilogue.buffer < 0)
    return;
  Stage stage = stageOver(rows, at, epilogue);
  SmallVector<Expr> accesses = collect(stage.store.value, Op::Load);
  accesses.push_back(load(pool, stage.store.value->type, epilogue.buffer,
                          stage.store.address));
  builder.forEach(rows.count, [&](Expr offset) {
    Exprs corner(stage.vars.size(), pool.index(0));
    corner[0] = offset;
    for (Expr access : accesses) {
      Expr position = access[1];
      if (!position.uses(stage.vars[0]) || position.uses(total) ||
          position->contains(Op::Load) || !guardOf(access).isTrue() ||
          constantOf(strideOf(position, at.lane)) != 1)
        continue;
      int64_t size = bytesOf(access->type);
      for (int64_t byte = 0; byte < shape.width() * size; byte += kCacheLine)
        builder.prefetch(access->value,
                         substitute(position, stage.vars, corner) * size +
                             byte);
    }
  });
}

/// Rows past the last repeat it. Where their number is dynamic, the last tile
/// may have half the height.
void Product::callTile(Expr tile, Expr firstRow, Expr skipped,
                       TileOperands operands) {
  bool mayOverhang =
      fullTiles == tiles && !floorMod(extentOf(row), shape.rows).isConst(0);
  auto call = [&](int64_t height) {
    operands.rows.clear();
    for (int64_t i = 0; i < height; ++i) {
      Expr index = firstRow + i;
      if (mayOverhang)
        index = minOf(index, extentOf(row) - 1);
      Place start = left->rowAt(index);
      operands.rows.push_back({start.buffer, start.position + skipped});
    }
    addTile(builder, shape, operands);
  };
  int64_t half = shape.rows / 2;
  if (mayOverhang && !isStatic(row) && builder.leanness == 0)
    return builder.when(
        less(firstRow + half, extentOf(row)), [&] { call(shape.rows); },
        [&] { call(half); });
  if (fullTiles == tiles)
    return call(shape.rows);
  builder.when(
      less(tile, fullTiles), [&] { call(shape.rows); },
      [&] { call(shape.rows - 1); });
}

/// For a block's tile `offset`, and `count` of the outermost depth from `done`
/// on.
TileOperands Product::chunkOperands(Expr panel, Expr offset, Expr done,
                                    Expr count) const {
  TileOperands operands{.depth = left->levels, .panel = right->panelAt(panel)};
  operands.depth[0].extent = count;
  Expr inner = pool.index(1);
  for (const DepthLevel &level : ArrayRef(left->levels).drop_front())
    inner = inner * level.extent;
  operands.panel.position =
      operands.panel.position + done * inner * shape.wordsPerStep();
  int64_t parts = std::min(blockTiles, kMaxPrefetchParts);
  if (parts > 1 && builder.leanness == 0)
    right->prefetch(builder, operands, panel, {done * inner, count * inner},
                    floorMod(offset, parts), parts);
  return operands;
}

void Product::multiplyPanel(Span block, Expr panel, int64_t vectors,
                            Expr depthLimit) {
  PanelColumns at = right->columnsOf(builder, panel, vectors);
  Expr extent = depthLimit ? depthLimit : left->levels[0].extent;
  Expr length = chunkLength(), zero = pool.index(0);
  Expr direct =
      isRagged() && panel == panelCount() - 1 ? Expr() : directStride();
  bool isChunked = length != left->levels[0].extent;
  Expr chunks = isChunked ? maxOf(ceilDiv(extent, length), zero + 1) : zero + 1;
  // Strict sums take their start first; others leave it to the epilogue.
  bool hasPrologue = builder.options.strictFp && !init.isConst(0);
  Span kept = isChunked || isTransposed || hasPrologue ? rowsOf(block) : Span();
  auto sumAt = [&](Expr firstRow) {
    return (row - firstRow) * shape.width() + at.vector * shape.lanes + at.lane;
  };
  auto finish = [&](Span rows, Expr firstRow) {
    Expr sum = load(pool, shape.format.sum, sums, sumAt(firstRow));
    Store store = epilogue;
    store.value = substitute(store.value, total,
                             hasPrologue || init.isConst(0) ? sum : sum + init);
    addLoops(builder, stageOver(rows, at, store));
  };
  if (hasPrologue)
    addLoops(builder, stageOver(kept, at, {sums, sumAt(kept.first), init}));

  builder.forEach(chunks, [&](Expr chunk) {
    Expr done = chunk * length;
    bool isEven = extent.is(Op::Const) && floorMod(extent, length).isConst(0);
    Expr count = !isChunked ? extent
                 : isEven   ? length
                            : minOf(length, extent - done);
    builder.forEach(block.count, [&](Expr offset) {
      TileOperands operands = chunkOperands(panel, offset, done, count);
      operands.vectors = vectors;
      if (isChunked || hasPrologue)
        operands.accumulates = less(zero, chunk + int(hasPrologue));
      Expr tile = builder.let(block.first + offset, 0, tiles - 1);
      Span rows = rowsOf({tile, zero + 1});
      Expr firstRow = kept.first ? kept.first : rows.first;
      operands.sums = {sums, (rows.first - firstRow) * shape.width()};
      operands.sumsStride = direct ? direct : pool.index(shape.width());
      if (direct) {
        Stage corner = stageOver(rows, at, epilogue);
        operands.sums = {epilogue.buffer,
                         substitute(corner.store.address, corner.vars,
                                    Exprs(corner.vars.size(), zero))};
      }
      Expr finishes =
          equal(chunk, chunks - 1) & pool.boolean(!direct && !isTransposed);
      builder.when(finishes, [&] { prefetchEpilogue(rows, at); });
      callTile(tile, rows.first, done * left->levels[0].stride, operands);
      builder.when(finishes, [&] { finish(rows, firstRow); });
    });
  });
  // Registers are transposed in squares, for which a tile is too low.
  if (isTransposed)
    finish(kept, kept.first);
}

void Product::multiplyVectors(Span block, Span panels, int64_t vectors,
                              Expr depthLimit) {
  if (fused)
    return multiplyInRegisters(block, panels, vectors, depthLimit);
  Expr last = panelCount() - (isLastApart() ? 2 : 1);
  builder.forEach(panels.count, [&](Expr offset) {
    multiplyPanel(block, builder.let(panels.first + offset, 0, last), vectors,
                  depthLimit);
  });
}

void Product::multiply(Span block, Span panels, Expr depthLimit) {
  if (!isLastApart())
    return multiplyVectors(block, panels, shape.vectors, depthLimit);
  Expr last = panelCount() - 1, end = panels.first + panels.count;
  Expr whole = builder.let(minOf(end, last) - panels.first, 0,
                           pool.index(panels.count->range.high));
  multiplyVectors(block, {panels.first, whole}, shape.vectors, depthLimit);
  builder.when(less(last, end), [&] {
    multiplyVectors(block, {last, pool.index(1)}, shape.vectors - shape.trimmed,
                    depthLimit);
  });
}

} // namespace kiln
