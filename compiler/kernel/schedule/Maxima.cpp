#include "compiler/kernel/schedule/Maxima.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"

#include <cmath>

namespace kiln {
namespace {

/// Fewer terms do not repay the steps at the end.
constexpr double kMinTerms = 8;

/// All of a row is minus infinity just if its maximum is.
Expr testFromMaximum(Expr test, ArrayRef<Expr> reductions) {
  if (combinerOf(test) != Op::And || test->loopVars().size() != 1)
    return {};
  for (Expr maximum : reductions) {
    if (combinerOf(maximum) != Op::Maximum ||
        extentsOf(maximum->loopVars()) != extentsOf(test->loopVars()))
      continue;
    Expr least = literal(maximum, -INFINITY);
    Expr term =
        substitute(termOf(maximum), maximum->loopVars(), test->loopVars());
    if (initOf(maximum) == least && termOf(test) == equal(term, least))
      return initOf(test) & equal(maximum, least);
  }
  return {};
}

/// x86 takes five instructions for IEEE's maximum, and one for that of
/// integers. As integers, floats without a sign keep their order, and those
/// with one reverse it; and NaN lies past infinity on either side.
Expr maximumOfBits(Expr maximum) {
  if (combinerOf(maximum) != Op::Maximum || maximum->type != Scalar::F32 ||
      initOf(maximum) != literal(maximum, -INFINITY) ||
      estimateTrips(maximum->loopVars()) < kMinTerms)
    return {};
  Expr least = cast(Op::Bitcast, Scalar::I32, initOf(maximum));
  auto extreme = [&](Op combiner) {
    return reduce(combiner, least,
                  cast(Op::Bitcast, Scalar::I32, termOf(maximum)),
                  maximum->loopVars());
  };
  Expr positive = extreme(Op::MaxS), negative = extreme(Op::MinU);
  Expr farthest = extreme(Op::MaxU);
  Expr bits = select(less(positive, literal(least, 0)), negative, positive);
  return cast(Op::Bitcast, Scalar::F32,
              select(equal(farthest, least), bits, farthest));
}

} // namespace

Expr cheapenMaxima(const Target &target, Expr value) {
  SmallVector<Expr> reductions = collect(value, Op::Reduce);
  value = rewrite(value, Op::Reduce,
                  [&](Expr loop) { return testFromMaximum(loop, reductions); });
  bool hasIntegerMaxima = target.architecture == Architecture::X86 &&
                          target.vectorBytes >= 32 && target.hasWideIntegers;
  return hasIntegerMaxima ? rewrite(value, Op::Reduce, maximumOfBits) : value;
}

} // namespace kiln
