// What MLIR's scalar ops mean, as expressions.

#ifndef KILN_COMPILER_GRAPH_SCALAROPS_H
#define KILN_COMPILER_GRAPH_SCALAROPS_H

#include "compiler/expr/Expr.h"

#include "mlir/IR/AffineExpr.h"
#include "mlir/IR/Operation.h"

#include <optional>

namespace kiln {

std::optional<Scalar> scalarOf(mlir::Type type);

/// The one result of an `arith`, `math` or `affine` op. Null for any other op,
/// and for those that expressions cannot say.
Expr liftScalarOp(ExprPool &pool, mlir::Operation *op, ArrayRef<Expr> operands);

/// `operands` has the dimensions, of which there are `dims`, and then the
/// symbols.
Expr liftAffine(ExprPool &pool, mlir::AffineExpr e, ArrayRef<Expr> operands,
                unsigned dims);

} // namespace kiln

#endif // KILN_COMPILER_GRAPH_SCALAROPS_H
