#include "compiler/kernel/attention/Mask.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Math.h"
#include "compiler/expr/Rewrite.h"

#include <cmath>

namespace kiln {
namespace {

/// Together these keep a score below 2^127.
constexpr double kMaxFactor = 0x1p48, kMaxDepth = 0x1p20, kMaxScale = 0x1p10;

/// A larger mask would take too long to evaluate.
constexpr double kMaxMaskElements = 1 << 26;

bool isFiniteScore(Expr e, Expr sum) {
  if (e == sum)
    return initOf(sum).isConst(0) &&
           estimateTrips(sum->loopVars()) <= kMaxDepth;
  if (!(e.is(Op::Mul) || e.is(Op::Div)) || e[0] != sum || !e[1].is(Op::Const))
    return false;
  double scale = std::abs(toDouble(e->type, e[1]->value));
  return (e.is(Op::Mul) ? scale : 1 / scale) <= kMaxScale &&
         isFiniteScore(sum, sum);
}

/// A condition under which the score is minus infinity, or null.
Expr maskOf(Expr score, Expr sum) {
  Expr least = literal(score, -INFINITY);
  for (int side : {0, 1}) {
    if (score.is(Op::Add) && isFiniteScore(score[side], sum))
      return equal(score[1 - side], least);
    if (score.is(Op::Select) && score[1 + side] == least)
      return side == 0 ? score[0] : ~score[0];
  }
  return {};
}

/// `e` where the score in the column `var` is minus infinity. The steps that
/// are not exact differ only by a NaN, which the row's first columns then have
/// too.
Expr whereMasked(Expr e, Expr var, BufferId scores) {
  auto isScore = [&](Expr x) { return x.is(Op::Load) && x->value == scores; };
  auto isOver = [](Expr x, Op combiner) {
    return x.is(Op::Reduce) && combinerOf(x) == combiner;
  };
  auto isExp = [](Expr x) {
    return x.is(Op::Math) && MathFunction(x->value) == MathFunction::Exp;
  };
  auto isLeast = [](Expr x) { return x == literal(x, -INFINITY); };
  auto isShifted = [&](Expr x) {
    return x.is(Op::Sub) && isOver(x[1], Op::Maximum) &&
           isScore(termOf(x[1])) && isLeast(initOf(x[1]));
  };
  auto before = [&](Expr x) {
    return !x.uses(var)                ? x
           : isScore(x) && x[1] == var ? literal(x, -INFINITY)
                                       : Expr();
  };
  return Rewriter(before, [&](Expr x) {
    if (isShifted(x) && isLeast(x[0]))
      return x[0];
    if (isExp(x) && isLeast(x[0]))
      return literal(x, 0);
    // Such a sum is at least 1.
    bool isNormalized = x.is(Op::Div) && isOver(x[1], Op::Add) &&
                        initOf(x[1]).isConst(0) && isExp(termOf(x[1])) &&
                        isShifted(termOf(x[1])[0]) &&
                        isScore(termOf(x[1])[0][0]);
    return isNormalized && x[0].isConst(0) ? x[0] : x;
  })(e);
}

/// Whether a masked score adds nothing to any reduction, and gets no weight.
bool ignoresMasked(const Attention &attention) {
  auto [buffer, column, weights] = attention.weights;
  BufferId scores = attention.scores.buffer;
  Expr width = extentOf(attention.scores.column);
  auto isIdle = [&](Expr loop) {
    Expr var = loop->loopVars()[0],
         term = whereMasked(termOf(loop), var, scores);
    return loop->loopVars().size() == 1 && extentOf(var) == width &&
           (term == identityOf(var.pool(), combinerOf(loop), loop->type) ||
            (combinerOf(loop) == Op::Add && term.isConst(0)));
  };
  auto isPlain = [](Expr load) { return load[1].is(Op::Var); };
  auto isWeight = [&](Expr load) {
    return load->value == attention.weights.buffer;
  };
  return llvm::count_if(collect(attention.output.value, Op::Load), isWeight) ==
             1 &&
         !weights->contains(Op::Fold) && extentOf(column) == width &&
         extentOf(attention.second.depth[0]) == width &&
         llvm::all_of(collect(weights, Op::Load), isPlain) &&
         llvm::all_of(collect(weights, Op::Reduce), isIdle) &&
         whereMasked(weights, column, scores).isConst(0);
}

} // namespace

std::vector<int64_t> liveColumnsOf(ConstantTable &constants,
                                   const Attention &attention) {
  Expr row = attention.row, column = attention.scores.column;
  Expr mask = attention.first.reduction->type == Scalar::F32
                  ? maskOf(attention.scores.value, attention.first.reduction)
                  : Expr();
  if (!mask || !constants.isConstant(mask) || mask->contains(Op::Check) ||
      mask->freeVars.size() != 2 || !mask.uses(row) || !mask.uses(column) ||
      estimateTrips(mask->freeVars) > kMaxMaskElements ||
      attention.second.left->type != Scalar::F32 ||
      !attention.second.left.is(Op::Load) ||
      attention.second.left[1] != attention.second.depth[0] ||
      !ignoresMasked(attention))
    return {};
  Expr count = cast(Op::Truncate, Scalar::I32, column + 1),
       none = literal(count, 0);
  Expr live = reduce(Op::MaxS, none, select(mask, none, count), column);
  return live.uses(row) ? constants.valuesOf(live, row)
                        : std::vector<int64_t>();
}

Expr hasOrdinaryFactors(const Attention &attention) {
  auto isOrdinary = [](Expr factor, Exprs vars, ArrayRef<Expr> more) {
    llvm::append_range(vars, more);
    Expr size = cast(Op::Bitcast, Scalar::I32, apply(Op::Abs, factor));
    return less(reduce(Op::MaxS, literal(size, 0), size, vars),
                cast(Op::Bitcast, Scalar::I32, literal(factor, kMaxFactor)));
  };
  const Contraction &first = attention.first, &second = attention.second;
  return isOrdinary(first.left, first.rows, first.depth) &
         isOrdinary(first.right, first.columns, first.depth) &
         isOrdinary(second.right, second.depth, second.columns);
}

} // namespace kiln
