#include "compiler/kernel/schedule/Shortcuts.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"

#include <cmath>

namespace kiln {
namespace {

/// Fewer terms do not repay the steps at the end.
constexpr double kMinTerms = 8;

/// `loop` in terms of `other`, which runs over as many terms; or null.
Expr derive(Expr loop, Expr other, bool isStrict) {
  Expr term = substitute(termOf(other), other->loopVars(), loop->loopVars());
  // All of a row is minus infinity just if its maximum is.
  if (combinerOf(loop) == Op::And && combinerOf(other) == Op::Maximum) {
    Expr least = literal(other, -INFINITY);
    if (initOf(other) == least && termOf(loop) == equal(term, least))
      return initOf(loop) & equal(other, least);
  }
  // A layer norm sums each row in f32 and again in f64.
  bool areSums = combinerOf(loop) == Op::Add && combinerOf(other) == Op::Add;
  if (areSums && !isStrict && term.is(Op::FloatCast) && isWidening(term) &&
      term[0] == termOf(loop) && initOf(loop).isConst(0) &&
      initOf(other).isConst(0))
    return cast(Op::FloatCast, loop->type, other);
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

Expr cheapenReductions(const KernelBuilder &builder, Expr value) {
  const Target &target = builder.target;
  SmallVector<Expr> reductions = collect(value, Op::Reduce);
  value = rewrite(value, Op::Reduce, [&](Expr loop) {
    for (Expr other : reductions)
      if (extentsOf(other->loopVars()) == extentsOf(loop->loopVars()))
        if (Expr derived = derive(loop, other, builder.options.strictFp))
          return derived;
    return loop;
  });
  bool hasIntegerMaxima = target.architecture == Architecture::X86 &&
                          target.vectorBytes >= 32 && target.hasWideIntegers;
  return hasIntegerMaxima ? rewrite(value, Op::Reduce, maximumOfBits) : value;
}

} // namespace kiln
