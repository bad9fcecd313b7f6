#include "compiler/kernel/contraction/Tile.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"

#include <cmath>

namespace kiln {
namespace {

/// Each row takes a pointer, and the general registers hold no more.
constexpr int64_t kMaxRows = 8;
constexpr int64_t kMaxVectors = 8;

/// A second width of tile doubles the code, so it must win by this factor.
constexpr double kTrimCost = 1.015;

/// Of an `I32` expression, going by its casts.
Range integerRangeOf(Expr e) {
  if (e.is(Op::Const))
    return {e->value, e->value};
  if (e.is(Op::SignExtend))
    return {llvm::minIntN(bitsOf(e[0]->type)),
            llvm::maxIntN(bitsOf(e[0]->type))};
  if (e.is(Op::ZeroExtend))
    return {0, int64_t(llvm::maxUIntN(bitsOf(e[0]->type)))};
  if ((e.is(Op::Add) || e.is(Op::Sub)) && e[1].is(Op::Const)) {
    Range inner = integerRangeOf(e[0]);
    int64_t shift = e.is(Op::Add) ? e[1]->value : -e[1]->value;
    return {inner.low + shift, inner.high + shift};
  }
  return {INT32_MIN, INT32_MAX};
}

std::optional<Factors> integerDot(const Target &target, const Contraction &c,
                                  bool isPackedEarly) {
  Range left = integerRangeOf(c.left), right = integerRangeOf(c.right);
  bool isX86 = target.architecture == Architecture::X86;
  auto as = [&](Scalar type, DotKind dot, Expr leftValue, Expr init) {
    return Factors{{Scalar::I32, type, type, dot},
                   cast(Op::Truncate, type, leftValue),
                   cast(Op::Truncate, type, c.right),
                   init};
  };
  Expr init = initOf(c.reduction);
  if (target.hasInt8Dot && right.within(INT8_MIN, INT8_MAX)) {
    if (isX86 ? left.within(0, UINT8_MAX) : left.within(INT8_MIN, INT8_MAX))
      return as(Scalar::I8, DotKind::Int8Quads, c.left, init);
    // x86 wants one side unsigned. What the shift adds is known beforehand.
    if (isX86 && isPackedEarly && left.within(INT8_MIN, INT8_MAX))
      return as(Scalar::I8, DotKind::Int8Quads, c.left + 128,
                init +
                    reduce(Op::Add, literal(init, 0), c.right, c.depth) * -128);
  }
  if (isX86 && target.hasWideIntegers && left.within(INT16_MIN, INT16_MAX) &&
      right.within(INT16_MIN, INT16_MAX))
    return as(Scalar::I16, DotKind::Int16Pairs, c.left, init);
  return std::nullopt;
}

bool isWidenedBf16(Expr e) {
  return e.is(Op::FloatCast) && e[0]->type == Scalar::BF16;
}

/// Registers besides the sums.
int64_t spareRegistersOf(const Target &target, const Tile &tile) {
  bool needsProduct = tile.format.dot
                          ? tile.format.dot == DotKind::Int16Pairs
                          : !target.hasFma || !isFloat(tile.format.sum);
  return (tile.rows == 1 ? 1 : tile.vectors) + 1 + needsProduct +
         tile.pairsVectors();
}

} // namespace

Factors chooseFactors(const KernelBuilder &builder, const Contraction &c,
                      bool isPackedEarly) {
  const Target &target = builder.target;
  Scalar sum = c.reduction->type;
  // Dot instructions come in whole registers only.
  bool fillsVector = extentOf(c.columns.back())->range.high >= 4;
  if (sum == Scalar::I32 && fillsVector)
    if (std::optional<Factors> dot = integerDot(target, c, isPackedEarly))
      return *dot;
  Factors factors{{sum, sum, sum}, c.left, c.right, initOf(c.reduction)};
  if (sum == Scalar::F32 && fillsVector && target.hasBf16Dot &&
      !builder.options.strictFp && isWidenedBf16(c.left) &&
      isWidenedBf16(c.right))
    return {{sum, Scalar::BF16, Scalar::BF16, DotKind::Bf16Pairs},
            c.left[0],
            c.right[0],
            factors.init};
  // Weights that are stored narrow stay so until they reach a register.
  if (isPackedEarly && isWidening(c.right) && c.right[0]->type != Scalar::I1 &&
      (c.right[0]->type != Scalar::F16 || target.hasHalfConversion)) {
    factors.right = c.right[0];
    factors.format.right = factors.right->type;
    factors.format.widening = c.right->op;
  }
  return factors;
}

Expr Tile::slotOf(Expr vector, Expr lane) const {
  if (!pairsVectors())
    return vector * lanes + lane;
  return (floorDiv(vector, 2) * lanes + lane) * 2 + floorMod(vector, 2);
}

Expr Tile::rightAt(Place panel, Expr step, Expr vector, Expr lane) const {
  ExprPool &pool = step.pool();
  Expr word = load(pool, rightWord(), panel.buffer,
                   panel.position + step * wordsPerStep() + lane +
                       floorDiv(vector, pairsVectors() ? 2 : 1) * lanes);
  if (!pairsVectors())
    return format.dot ? word : cast(format.widening, format.sum, word);
  return cast(Op::Bitcast, Scalar::F32,
              select(equal(floorMod(vector, 2), pool.index(0)),
                     apply(Op::Shl, word, literal(word, 16)), word & -0x10000));
}

Expr Tile::sum(Expr init, Expr left, Place panel, Expr vector, Expr lane,
               ArrayRef<Expr> depth, bool isStrict) const {
  ExprPool &pool = init.pool();
  Expr right =
      rightAt(panel, linearize(pool, depth, extentsOf(depth)), vector, lane);
  Expr total = pool.carried(format.sum), update;
  if (format.dot)
    update =
        build(Op::Dot, format.sum, {left, right, total}, int64_t(*format.dot));
  else if (isFloat(format.sum) && !isStrict)
    update = mulAdd(left, right, total);
  else
    update = total + left * right;
  return foldOne(init, total, update, depth);
}

/// In some cases LLVM moves the loads of later steps up, and then spills sums.
unsigned Tile::unrollOn(const Target &target) const {
  bool spills = target.architecture == Architecture::AArch64 ||
                (format.sum == Scalar::I32 && format.dot != DotKind::Int8Quads);
  return spills ? 1 : 4;
}

double Tile::cycles(const Target &target, int64_t height, double steps) const {
  // Two multiply-adds and two loads issue in a cycle, and loads never come
  // free.
  constexpr double kLatency = 4.5, kLoadCycles = 0.2, kStartCycles = 30;
  // What the second-level cache delivers in a cycle.
  double cacheBytes = 0.6 * std::max(target.vectorBytes, 32U);
  // AArch64 loads vectors in pairs.
  double loads =
      height +
      vectors * (target.architecture == Architecture::AArch64 ? 0.5 : 1);
  double widenings = 0;
  if (format.right != format.sum && !format.dot && !target.hasSparePipes)
    widenings = pairsVectors() ? vectors : vectors * 1.5;
  double fetch = steps * bytesPerStep() > target.l1Bytes / 2.0
                     ? bytesPerStep() / cacheBytes
                     : 0;
  double step = std::max(
      {(height * vectors + widenings) / 2, loads / 2, kLatency, fetch});
  return kStartCycles + steps * (step + kLoadCycles * loads + fetch / 8);
}

Tile chooseTile(const Target &target, TileFormat format, Expr rows,
                Expr columns, double steps, Fitting fitting) {
  uint64_t mostLanes = std::clamp<int64_t>(
      columns->range.high, 1, target.vectorBytes / bytesOf(format.sum));
  int64_t lanes =
      fitting.pads ? llvm::bit_ceil(mostLanes) : llvm::bit_floor(mostLanes);
  // Unknown rows are often a power of two. Unknown columns are taken to be a
  // number that every tile divides.
  auto sizeOf = [](Expr extent, double guess) {
    return extent->range.high < 1 << 30
               ? std::max<double>(extent->range.high, 1)
               : guess;
  };
  double height = sizeOf(rows, 256), width = sizeOf(columns, 840 * 64);
  Tile best;
  double least = INFINITY;
  for (int64_t most = 1; most <= kMaxRows; ++most)
    for (int64_t vectors = 1; vectors <= kMaxVectors; ++vectors) {
      double tiles = std::ceil(height / most);
      Tile tile{format, int64_t(std::ceil(height / tiles)), vectors, lanes};
      if (tile.rows * vectors + spareRegistersOf(target, tile) >
              target.vectorRegisters ||
          (vectors > 1 && lanes > width))
        continue;
      double shorter = fitting.mixesHeights ? tiles * tile.rows - height : 0;
      auto cyclesOf = [&](Tile panel) {
        return (tiles - shorter) * panel.cycles(target, tile.rows, steps) +
               shorter * panel.cycles(target, tile.rows - 1, steps);
      };
      double panels = std::ceil(width / tile.width());
      double cycles = panels * cyclesOf(tile);
      int64_t unused = panels * vectors - std::ceil(width / lanes);
      if (fitting.trims && unused > 0 && panels > 1) {
        double fewer = kTrimCost *
                       ((panels - 1) * cyclesOf(tile) +
                        cyclesOf({format, tile.rows, vectors - unused, lanes}));
        tile.trimmed = fewer < cycles ? unused : 0;
        cycles = std::min(cycles, fewer);
      }
      if (cycles < least) {
        least = cycles;
        best = tile;
      }
    }
  return best;
}

} // namespace kiln
