#include "compiler/kernel/contraction/Operands.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/kernel/schedule/Loops.h"

namespace kiln {
namespace {

constexpr size_t kMaxLevels = 3;

/// Shorter runs than this cost more in loops than packing them does.
constexpr int64_t kMinRun = 6;

/// How `position` moves with `depth`, in as few levels as it can. Empty if it
/// does not move evenly.
SmallVector<DepthLevel, 3> levelsOf(Expr position, Expr row,
                                    ArrayRef<Expr> depth) {
  SmallVector<DepthLevel, 3> levels;
  for (Expr var : depth) {
    Expr stride = strideOf(position, var), extent = extentOf(var);
    if (!stride || stride.uses(row) || stride.usesAny(depth))
      return {};
    if (!levels.empty() && levels.back().stride == stride * extent)
      levels.back() = {levels.back().extent * extent, stride};
    else
      levels.push_back({extent, stride});
  }
  return levels;
}

/// The word of `group` elements for one step. Those past the end are zero.
Expr wordOf(Expr element, ArrayRef<Expr> depth, Expr step, int64_t group) {
  ExprPool &pool = element.pool();
  unsigned bits = bitsOf(element->type);
  Expr word = pool.constant(Scalar::I32, 0);
  for (int64_t i = 0; i < group; ++i) {
    Expr position = step * group + i;
    Expr isInside = less(position, tripsOf(pool, depth));
    Expr part =
        substitute(element, depth, delinearize(position, extentsOf(depth)));
    part = select(isInside, addGuard(part, isInside), literal(part, 0));
    part = cast(Op::Bitcast, bits == 8 ? Scalar::I8 : Scalar::I16, part);
    word = word | apply(Op::Shl, cast(Op::ZeroExtend, Scalar::I32, part),
                        literal(word, i * bits));
  }
  return word;
}

} // namespace

LeftOperand::LeftOperand(TileFormat format, Expr value, Expr row,
                         ArrayRef<Expr> depth)
    : format(format), value(value), row(row), depth(depth) {
  ExprPool &pool = row.pool();
  if (!format.dot && value.is(Op::Load) && guardOf(value).isTrue() &&
      !value[1]->contains(Op::Load) && !value->contains(Op::Check)) {
    levels = levelsOf(value[1], row, depth);
    inPlace =
        !levels.empty() && levels.size() <= kMaxLevels &&
        levels.back().stride.isConst(1) &&
        (levels.size() == 1 || levels.back().extent->range.high >= kMinRun);
  }
  if (inPlace)
    start = {value->value,
             substitute(value[1], depth, Exprs(depth.size(), pool.index(0)))};
  else
    levels = {{ceilDiv(tripsOf(pool, depth), format.group()), pool.index(1)}};
}

void LeftOperand::reserve(KernelBuilder &builder, Expr rows) {
  if (!inPlace)
    start.buffer = builder.scratch(format.leftWord(), rows * levels[0].extent);
}

void LeftOperand::pack(KernelBuilder &builder, Span rows) {
  if (inPlace)
    return;
  ExprPool &pool = builder.pool;
  start.position = (row - rows.first) * levels[0].extent;
  Expr offset = pool.var(rows.count),
       length = levels[0].extent * format.group();
  Stage stage{{offset},
              {start.buffer,
               offset * length + linearize(pool, depth, extentsOf(depth)),
               substitute(value, row, rows.first + offset)}};
  stage.vars.append(depth);
  addLoops(builder, stage);
  // The other factor has zeros there too, but zero times NaN is NaN.
  Expr size = tripsOf(pool, depth);
  if (Expr padding = pool.var(floorMod(0 - size, format.group()));
      !extentOf(padding).isConst(0))
    builder.add(Nest{
        {{offset}, {padding}},
        {{start.buffer, offset * length + size + padding, literal(value, 0)}}});
}

Place LeftOperand::rowAt(Expr index) const {
  return {start.buffer, substitute(start.position, row, index)};
}

RightOperand::RightOperand(KernelBuilder &builder, const Tile &tile,
                           const Factors &factors,
                           const Contraction &contraction, bool isPackedEarly)
    : tile(tile), stored{factors.format, tile.rows, tile.vectors, tile.lanes},
      value(factors.right), columns(contraction.columns),
      depth(contraction.depth) {
  ExprPool &pool = builder.pool;
  panelCount = panelsAcross = ceilDiv(extentOf(columns.back()), tile.width());
  if (columns.size() > 1)
    panelCount = panelCount * tripsOf(pool, ArrayRef(columns).drop_back());
  steps = ceilDiv(tripsOf(pool, depth), tile.format.group());
  if (!isPackedEarly)
    return;

  Exprs outer(llvm::make_filter_range(value->freeVars, [&](Expr var) {
    return !is_contained(columns, var) && !is_contained(depth, var);
  }));
  start.position = linearize(pool, outer, extentsOf(outer)) * panelCount *
                   steps * stored.wordsPerStep();
  Expr panel = outer.emplace_back(pool.var(panelCount));
  Expr panelSize = steps * tile.width();
  Stage stage = packing(builder, panel,
                        linearize(pool, outer, extentsOf(outer)) * panelSize);
  stage.vars.insert(stage.vars.begin(), outer.begin(), outer.end());
  stage = splitVars(stage);
  start.buffer = builder.constants.add(builder.constants.define(
      {stage.vars, stage.store.address, stage.store.value},
      (tripsOf(pool, outer) * panelSize)->value));
  weights = start;
  builder.remark("hoisted", "the weights are packed at compile time");
}

PanelColumns RightOperand::columnsOf(KernelBuilder &builder, Expr panel,
                                     int64_t vectors) const {
  ExprPool &pool = builder.pool;
  Exprs extents = extentsOf(columns);
  Expr extent = std::exchange(extents.back(), panelsAcross);
  PanelColumns result{.values = delinearize(panel, extents)};
  Expr &column = result.values.back();
  Expr first = column * tile.width();
  if (extent.is(Op::Const) && extent->value >= tile.lanes) {
    result.vector = pool.var(vectors);
    result.lane = pool.var(tile.lanes);
    result.vars = {result.vector, result.lane};
    column = minOf(first + result.vector * tile.lanes, extent - tile.lanes) +
             result.lane;
  } else {
    Expr width = pool.index(tile.width());
    if (extent.is(Op::Const))
      width = extent;
    else if (!floorMod(extent, width).isConst(0))
      width = builder.let(minOf(width, extent - first), 1, width);
    result.vector = pool.index(0);
    result.lane = result.vars.emplace_back(pool.var(width));
    column = first + result.lane;
  }
  return result;
}

Stage RightOperand::packing(KernelBuilder &builder, Expr index,
                            Expr position) const {
  ExprPool &pool = builder.pool;
  PanelColumns panel = columnsOf(builder, index, tile.vectors);
  Stage stage{depth};
  Expr element = substitute(value, columns, panel.values);
  if (tile.format.dot) {
    stage.vars = {pool.var(steps)};
    element = wordOf(element, depth, stage.vars[0], tile.format.group());
  }
  Expr step = linearize(pool, stage.vars, extentsOf(stage.vars));
  stage.store = {start.buffer,
                 position + step * tile.width() +
                     stored.slotOf(panel.vector, panel.lane),
                 element};
  stage.vars.append(panel.vars);
  return stage;
}

void RightOperand::reserve(KernelBuilder &builder, Expr panels) {
  if (needsPacking())
    start.buffer =
        builder.scratch(tile.rightWord(), panels * steps * tile.wordsPerStep());
}

void RightOperand::pack(KernelBuilder &builder, Span panels) {
  if (!needsPacking())
    return;
  Expr panelSize = steps * tile.wordsPerStep();
  start.position = 0 - panels.first * panelSize;
  builder.forEach(panels.count, [&](Expr offset) {
    Expr index = builder.let(panels.first + offset, 0, panelCount - 1);
    if (!weights)
      return addLoops(builder, packing(builder, index, offset * panelSize));
    ExprPool &pool = builder.pool;
    Expr step = pool.var(steps), vector = pool.var(tile.vectors),
         lane = pool.var(tile.lanes);
    Place narrow{weights->buffer,
                 weights->position + index * steps * stored.wordsPerStep()};
    builder.add(Nest{
        {{step, 1, 2},
         {vector, 1, unsigned(tile.vectors)},
         {lane, unsigned(tile.lanes)}},
        {{start.buffer,
          offset * panelSize + step * tile.width() + tile.slotOf(vector, lane),
          stored.rightAt(narrow, step, vector, lane)}}});
  });
}

void RightOperand::prefetch(KernelBuilder &builder, TileOperands &operands,
                            Expr panel, Span chunk, Expr part,
                            int64_t parts) const {
  if (!weights)
    return;
  // Four steps ask for whole lines.
  operands.prefetchBytes = llvm::alignTo(
      llvm::divideCeil(stored.bytesPerStep(), parts), kCacheLine / 4);
  // A panel is widened whole, so then it is the next one that will be needed.
  Expr step =
      panel * steps + chunk.first + (needsPacking() ? steps : chunk.count);
  Expr byte = weights->position * bytesOf(stored.rightWord()) +
              step * stored.bytesPerStep();
  // Past the end there may be no page, and a prefetch of that is very slow.
  operands.ahead = {
      weights->buffer,
      floorMod(byte, builder.constants.find(weights->buffer)->size) +
          part * chunk.count * operands.prefetchBytes};
}

Place RightOperand::panelAt(Expr index) const {
  return {start.buffer, start.position + index * steps * tile.wordsPerStep()};
}

} // namespace kiln
