#ifndef KILN_COMPILER_GRAPH_SYMBOLS_H
#define KILN_COMPILER_GRAPH_SYMBOLS_H

#include "compiler/expr/Expr.h"

#include "mlir/IR/Builders.h"

namespace kiln {

/// Carries a host function's scalars and extents into expressions, and sizes
/// back.
class Symbols {
public:
  explicit Symbols(ExprPool &pool) : pool(pool) {}

  /// A constant, arithmetic on extents, or else a symbol. Null if expressions
  /// do not have the type.
  Expr scalar(mlir::Value value, unsigned depth = 0);
  /// As `scalar`, for an index that cannot be negative; nor can the result.
  Expr size(mlir::OpFoldResult value);
  Expr extent(mlir::Value tensor, unsigned dim);
  void setShape(mlir::Value tensor, Exprs shape) {
    shapes[tensor] = std::move(shape);
  }

  /// A symbol, or index arithmetic on symbols that are extents.
  mlir::Value materialize(mlir::OpBuilder &builder, mlir::Location location,
                          Expr e);

private:
  /// A scalar, or with `dim` not negative that extent of a tensor.
  struct Origin {
    mlir::Value value;
    int64_t dim;
  };

  Expr symbolFor(Origin origin, Scalar type, bool isExtent);
  Expr compute(mlir::Operation *op, unsigned depth);

  ExprPool &pool;
  std::vector<Origin> origins;
  llvm::DenseMap<std::pair<mlir::Value, int64_t>, int64_t> numbers;
  llvm::DenseMap<mlir::Value, Expr> scalars;
  llvm::DenseMap<mlir::Value, Exprs> shapes;
};

} // namespace kiln

#endif // KILN_COMPILER_GRAPH_SYMBOLS_H
