// Distances are taken from the row's first element, and corrected at the end.
// Their squares then add up to at most n + 1 times the wanted sum, so that of
// f64's 53 bits, cancellation leaves more than the data has.

#include "compiler/kernel/schedule/Variance.h"

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"

#include <cmath>

namespace kiln {
namespace {

constexpr int64_t kMaxTerms = 1 << 16;

bool isWideSum(Expr e) { return isPlainSum(e) && e->type == Scalar::F64; }

/// The mean, if `squares` sums the squares of distances from it; or null.
Expr meanOf(Expr squares) {
  Expr term = termOf(squares);
  ArrayRef<Expr> vars = squares->loopVars();
  Expr count = tripsOf(term.pool(), vars);
  if (!isWideSum(squares) || !count.is(Op::Const) || count->value > kMaxTerms ||
      !term.is(Op::Mul) || term[0] != term[1] || !term[0].is(Op::Sub))
    return {};
  Expr element = term[0][0], mean = term[0][1];
  if (!element.is(Op::FloatCast) || element->containsLoop() ||
      !mean.is(Op::Div) || mean[1] != literal(mean, count->value))
    return {};
  Expr sum = mean[0];
  return isWideSum(sum) && termAt(sum, vars) == element ? mean : Expr();
}

Expr merge(Expr value, Expr squares, Expr mean) {
  ArrayRef<Expr> vars = squares->loopVars();
  Expr element = termOf(squares)[0][0], count = mean[1];
  Expr zero = initOf(squares);
  Expr first =
      substitute(element, vars, Exprs(vars.size(), value.pool().index(0)));
  // An infinite first element must still make the mean infinite.
  Expr origin = select(less(apply(Op::Abs, first), literal(first, INFINITY)),
                       first, zero);
  Expr distance = element - origin;
  Expr sum = reduce(Op::Add, zero, distance, vars);
  Expr corrected = reduce(Op::Add, zero, distance * distance, vars) -
                   sum * sum * (1 / count);
  return replace(replace(value, squares, corrected), mean[0],
                 sum + origin * count);
}

} // namespace

Expr mergeVariancePasses(Expr value) {
  for (Expr squares : collect(value, Op::Reduce))
    if (Expr mean = meanOf(squares))
      value = merge(value, squares, mean);
  return value;
}

} // namespace kiln
