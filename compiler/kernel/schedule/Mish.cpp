#include "compiler/kernel/schedule/Mish.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Math.h"
#include "compiler/expr/Rewrite.h"

namespace kiln {
namespace {

/// From here on, tanh rounds to 1 in `F32`.
constexpr double kSaturated = 10;

/// Whether `e` is `x > c ? x : ...`, as softplus is for large arguments.
bool passesLarge(Expr e, Expr x) {
  return e.is(Op::Select) && e[1] == x && e[0].is(Op::Compare) &&
         e[0]->value == Predicate::FCMP_OGT && e[0][0] == x &&
         e[0][1].is(Op::Const) &&
         toDouble(x->type, e[0][1]->value) >= kSaturated;
}

} // namespace

Expr cheapenMish(Expr value) {
  return rewrite(value, Op::Math, [](Expr e) {
    if (!isMath(e, MathFunction::Tanh) || e->type != Scalar::F32)
      return e;
    Expr log = e[0].is(Op::Select) ? e[0][2] : e[0];
    if (!isMath(log, MathFunction::Log1p) || !isMath(log[0], MathFunction::Exp))
      return e;
    Expr x = log[0][0], most = literal(x, kSaturated);
    if (log != e[0] && !passesLarge(e[0], x))
      return e;
    Expr power = rebuild(log[0], select(less(most, x), most, x));
    Expr excess = power * (power + 2);
    return excess / (excess + 2);
  });
}

} // namespace kiln
