#include "compiler/kernel/schedule/Shortcuts.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/kernel/schedule/Mish.h"
#include "compiler/kernel/schedule/Softmax.h"
#include "compiler/kernel/schedule/Variance.h"

#include <cmath>

namespace kiln {
namespace {

/// Fewer terms do not repay the steps at the end.
constexpr double kMinTerms = 8;

/// A layer norm sums each row in f32, and again in f64.
Expr roundFromWideSums(Expr value) {
  SmallVector<Expr> loops = collect(value, Op::Reduce);
  return rewrite(value, Op::Reduce, [&](Expr narrow) {
    for (Expr wide : loops)
      if (Expr term = termAt(wide, narrow->loopVars());
          term && isPlainSum(narrow) && isPlainSum(wide) &&
          term.is(Op::FloatCast) && isWidening(term) &&
          term[0] == termOf(narrow))
        return cast(Op::FloatCast, narrow->type, wide);
    return narrow;
  });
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

Expr takeShortcuts(const KernelBuilder &builder, Expr value) {
  const Target &target = builder.target;
  if (!builder.options.strictFp)
    value = cheapenMish(
        mergeVariancePasses(cheapenSoftmax(roundFromWideSums(value))));
  bool hasIntegerMaxima = target.architecture == Architecture::X86 &&
                          target.vectorBytes >= 32 && target.hasWideIntegers;
  return hasIntegerMaxima ? rewrite(value, Op::Reduce, maximumOfBits) : value;
}

} // namespace kiln
