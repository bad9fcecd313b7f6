#include "compiler/kernel/schedule/Softmax.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Math.h"
#include "compiler/expr/Rewrite.h"

#include <cfloat>
#include <cmath>

namespace kiln {
namespace {

/// Whether `loop` reduces `term` over the values of `var`.
bool runsOver(Expr loop, Op combiner, Expr term, Expr var) {
  return loop.is(Op::Reduce) && combinerOf(loop) == combiner &&
         termAt(loop, var) == term;
}

/// Whether `e` is `term` at some value that `var` takes.
bool isInstance(Expr e, Expr term, Expr var) {
  return llvm::any_of(e->freeVars, [&](Expr other) {
    return !other->args.empty() && !term.uses(other) &&
           provablyAtMost(extentOf(other), extentOf(var)) &&
           substitute(term, var, other) == e;
  });
}

/// Nothing unless `sum` adds up exp(x - the maximum of x), and `power` is one
/// of its terms.
std::optional<Softmax> matchParts(Expr power, Expr sum) {
  if (!isPlainSum(sum) || sum->type != Scalar::F32 ||
      sum->loopVars().size() != 1)
    return std::nullopt;
  Expr term = termOf(sum), var = sum->loopVars()[0];
  if (!isMath(term, MathFunction::Exp) || !term[0].is(Op::Sub))
    return std::nullopt;
  Expr exact = term[0][1];
  if (!runsOver(exact, Op::Maximum, term[0][0], var) ||
      initOf(exact) != literal(exact, -INFINITY) ||
      !isInstance(power, term, var))
    return std::nullopt;
  // From a finite start, the sum is 0 if the row is all minus infinity, NaN if
  // it has NaN or infinity, and otherwise at least 1.
  Expr peak = reduce(Op::MaxNum, literal(exact, -FLT_MAX), termOf(exact),
                     exact->loopVars());
  Expr total = replace(sum, exact, peak);
  return Softmax{peak, total, replace(power, exact, peak), 1 / total};
}

/// Null unless `e` is x - the maximum - log(the sum).
Expr cheapenLogarithm(Expr e) {
  if (!e.is(Op::Sub) || !isMath(e[1], MathFunction::Log))
    return {};
  std::optional<Softmax> parts =
      matchParts(callMath(MathFunction::Exp, e[0]), e[1][0]);
  return parts ? parts->power[0] - rebuild(e[1], parts->total) : Expr();
}

} // namespace

std::optional<Softmax> matchSoftmax(Expr e) {
  if (e.is(Op::Div))
    return matchParts(e[0], e[1]);
  if (!e.is(Op::Select) || !e[1].isConst(0) || !e[2].is(Op::Div))
    return std::nullopt;
  std::optional<Softmax> softmax = matchSoftmax(e[2]);
  if (!softmax)
    return std::nullopt;
  Expr score = termOf(softmax->peak), zero = e[1];
  if (!runsOver(e[0], Op::And, equal(score, literal(score, -INFINITY)),
                softmax->peak->loopVars()[0]) ||
      !initOf(e[0]).isTrue())
    return std::nullopt;
  softmax->factor = select(equal(softmax->total, zero), zero, softmax->factor);
  return softmax;
}

Expr cheapenSoftmax(Expr value) {
  return Rewriter([](Expr e) {
    if (!e->contains(Op::Reduce) || !e->contains(Op::Math))
      return e;
    std::optional<Softmax> softmax = matchSoftmax(e);
    return softmax ? softmax->power * softmax->factor : cheapenLogarithm(e);
  })(value);
}

} // namespace kiln
