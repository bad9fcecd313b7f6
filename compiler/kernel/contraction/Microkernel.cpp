#include "compiler/kernel/contraction/Microkernel.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/kernel/codegen/Emitter.h"

#include "llvm/Support/FormatVariadic.h"

namespace kiln {
namespace {

/// All that shapes a microkernel's code.
struct Variant {
  Tile tile;
  unsigned unroll;
  /// The innermost extent is a multiple of this.
  int64_t multiple;
  bool isStrict;
};

Nest tileNest(const Variant &variant, const TileOperands &operands) {
  const Tile &tile = variant.tile;
  ExprPool &pool = operands.sumsStride.pool();
  Exprs depth;
  Expr offset = pool.index(0);
  for (auto [extent, stride] : operands.depth)
    offset = offset + depth.emplace_back(pool.var(extent)) * stride;
  Expr vector = pool.var(operands.vectors), lane = pool.var(tile.lanes);
  Nest nest{.loops = {{vector, 1, unsigned(operands.vectors)},
                      {lane, unsigned(tile.lanes)}},
            .reductionUnroll = variant.unroll};
  for (auto [i, row] : llvm::enumerate(operands.rows)) {
    Expr left =
        load(pool, tile.format.leftWord(), row.buffer, row.position + offset);
    if (i == 0 && operands.prefetchBytes) {
      Expr step = linearize(pool, depth, extentsOf(depth));
      Expr ahead = operands.ahead.position + step * operands.prefetchBytes;
      for (int64_t byte = 0; byte < operands.prefetchBytes; byte += kCacheLine)
        left = build(Op::Prefetch, left->type, {left, ahead + byte},
                     operands.ahead.buffer);
    }
    Expr address = operands.sums.position + operands.sumsStride * i +
                   vector * tile.lanes + lane;
    Expr init =
        load(pool, tile.format.sum, operands.sums.buffer, address,
             operands.accumulates ? operands.accumulates : pool.boolean(false));
    nest.stores.push_back({operands.sums.buffer, address,
                           tile.sum(init, left, operands.panel, vector, lane,
                                    depth, variant.isStrict)});
  }
  return nest;
}

std::string symbolOf(const Variant &variant, const TileOperands &operands) {
  const TileFormat &format = variant.tile.format;
  std::string symbol = llvm::formatv("tile_{0}x{1}x{2}_{3}",
                                     operands.rows.size(), variant.tile.vectors,
                                     variant.tile.lanes, nameOf(format.sum));
  if (format.right != format.sum)
    symbol += llvm::formatv("_{0}{1}",
                            format.dot ? "dot"
                            : format.widening == Op::ZeroExtend ||
                                    format.widening == Op::UnsignedToFloat
                                ? "unsigned"
                                : "from",
                            nameOf(format.right));
  symbol += llvm::formatv("_d{0}u{1}m{2}", operands.depth.size(),
                          variant.unroll, variant.multiple);
  if (operands.vectors < variant.tile.vectors)
    symbol += llvm::formatv("_v{0}", operands.vectors);
  if (operands.prefetchBytes)
    symbol += llvm::formatv("_p{0}", operands.prefetchBytes);
  return operands.accumulates ? symbol + "_add" : symbol;
}

/// Visits what a call passes, in order: each address with the size of its
/// words, and each number with whether it counts something.
void forEachParameter(const Tile &tile, TileOperands &operands,
                      llvm::function_ref<void(Place &, int64_t)> address,
                      llvm::function_ref<void(Expr &, bool)> number) {
  for (Place &row : operands.rows)
    address(row, bytesOf(tile.format.leftWord()));
  address(operands.panel, bytesOf(tile.rightWord()));
  address(operands.sums, bytesOf(tile.format.sum));
  if (operands.prefetchBytes)
    address(operands.ahead, 1);
  number(operands.sumsStride, false);
  for (DepthLevel &level : operands.depth) {
    number(level.extent, true);
    if (&level != &operands.depth.back())
      number(level.stride, false);
  }
  if (operands.accumulates)
    number(operands.accumulates, false);
}

CodePiece defineMicrokernel(const Variant &variant, TileOperands operands,
                            const Target &target) {
  Routine routine{.strictFp = variant.isStrict};
  ExprPool &pool = *routine.pool;
  int64_t buffers = 0, symbols = 0;

  forEachParameter(
      variant.tile, operands,
      [&](Place &place, int64_t) {
        place = {buffers++, pool.index(0)};
        routine.parameters.push_back({place.buffer});
      },
      [&](Expr &number, bool isCount) {
        number = pool.symbol(number->type, symbols++, isCount);
        routine.parameters.push_back({.value = number});
      });

  DepthLevel &run = operands.depth.back();
  run = {run.extent * variant.multiple, pool.index(1)};
  routine.body.push_back(tileNest(variant, operands));

  CodePiece piece = makePiece(std::move(routine), target);
  piece.symbol = symbolOf(variant, operands);
  piece.facts.family = "microkernel";
  piece.facts.tileSizes = {int64_t(operands.rows.size()),
                           operands.vectors * variant.tile.lanes};
  piece.facts.vectorLanes = variant.tile.lanes;
  return piece;
}

} // namespace

void addTile(KernelBuilder &builder, const Tile &tile, TileOperands operands) {
  unsigned unroll =
      std::max(tile.unrollOn(builder.target) >> builder.leanness, 1U);
  Expr &run = operands.depth.back().extent;
  Variant variant{tile, unroll, floorMod(run, unroll).isConst(0) ? unroll : 1,
                  builder.options.strictFp};
  if (!builder.options.microkernels)
    return builder.add(tileNest(variant, operands));

  Call call{symbolOf(variant, operands)};
  if (!builder.microkernels.contains(call.callee))
    builder.microkernels[call.callee] =
        defineMicrokernel(variant, operands, builder.target);
  builder.remark("outlined", "the register tile is the shared " + call.callee);
  run = floorDiv(run, variant.multiple);

  forEachParameter(
      tile, operands,
      [&](Place &place, int64_t bytes) {
        call.arguments.push_back({place.buffer, place.position * bytes});
      },
      [&](Expr &number, bool) { call.arguments.push_back({.value = number}); });
  builder.add(std::move(call));
}

} // namespace kiln
