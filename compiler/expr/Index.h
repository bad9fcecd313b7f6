// Arithmetic on I64 expressions, kept as polynomials in a normal form. Reshapes
// and slices compose into these, and mostly cancel.

#ifndef KILN_COMPILER_EXPR_INDEX_H
#define KILN_COMPILER_EXPR_INDEX_H

#include "compiler/expr/Expr.h"

#include <optional>

namespace kiln {

/// `constant` plus the sum of `scales[i] * terms[i]`.
Expr sumOf(ExprPool &pool, ArrayRef<Expr> terms, ArrayRef<int64_t> scales,
           int64_t constant);
Expr productOf(ExprPool &pool, ArrayRef<Expr> factors);

/// Round towards minus infinity. A divisor below 1 counts as 1.
Expr floorDiv(Expr x, Expr divisor);
Expr floorMod(Expr x, Expr divisor);
Expr ceilDiv(Expr x, Expr divisor);
inline Expr floorDiv(Expr x, int64_t d) {
  return floorDiv(x, x.pool().index(d));
}
inline Expr floorMod(Expr x, int64_t d) {
  return floorMod(x, x.pool().index(d));
}
inline Expr ceilDiv(Expr x, int64_t d) { return ceilDiv(x, x.pool().index(d)); }

/// Whether `a <= b` can be shown for every value of their variables.
bool provablyAtMost(Expr a, Expr b);

std::optional<int64_t> constantOf(Expr e);

/// The constant term of a polynomial.
int64_t offsetOf(Expr e);

/// How much `e` grows with each step of `var`. Null if that is not uniform.
Expr strideOf(Expr e, Expr var);

/// The row-major position of `indices` in `shape`, and its inverse.
Expr linearize(ExprPool &pool, ArrayRef<Expr> indices, ArrayRef<Expr> shape);
Exprs delinearize(Expr position, ArrayRef<Expr> shape);

Exprs extentsOf(ArrayRef<Expr> vars);

inline bool isStatic(Expr var) { return extentOf(var).is(Op::Const); }

/// The number of iterations of a nest over `vars`.
inline Expr tripsOf(ExprPool &pool, ArrayRef<Expr> vars) {
  return productOf(pool, extentsOf(vars));
}

/// The size that cost models assume: exact if static, otherwise a guess.
double estimate(Expr size);

/// The estimated number of iterations of a nest over `vars`.
double estimateTrips(ArrayRef<Expr> vars);

} // namespace kiln

#endif // KILN_COMPILER_EXPR_INDEX_H
