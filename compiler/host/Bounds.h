#ifndef KILN_COMPILER_HOST_BOUNDS_H
#define KILN_COMPILER_HOST_BOUNDS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace kiln::host {

/// Computes, at the start of a function and from its extent arguments alone,
/// how large its integers can get. What it emits never traps.
class Bounds {
public:
  /// Emits with `builder`, which must outlive this.
  Bounds(mlir::func::FuncOp function, mlir::OpBuilder &builder);

  /// No less than `value`, or null if the extents do not bound it.
  mlir::Value upper(mlir::Value value) const {
    return ranges.lookup(value).upper;
  }

  /// Whether the extents decide `value`.
  bool isExact(mlir::Value value) const {
    return upper(value) && upper(value) == ranges.lookup(value).lower;
  }

private:
  /// Signed and inclusive; either may be null.
  struct Range {
    mlir::Value lower;
    mlir::Value upper;
  };

  template <typename OpT> mlir::Value make(mlir::Value left, mlir::Value right);
  mlir::Value repeat(mlir::Operation *op);
  Range either(Range left, Range right);
  Range multiply(Range left, Range right);
  Range rangeOf(mlir::Operation *op);
  Range rangeAmong(llvm::ArrayRef<mlir::OpFoldResult> numbers);
  void count(mlir::Value index, mlir::Value begin, mlir::Value end);
  void visit(mlir::Operation *op);

  mlir::OpBuilder &builder;
  mlir::Location loc;
  llvm::DenseMap<mlir::Value, Range> ranges;
};

} // namespace kiln::host

#endif // KILN_COMPILER_HOST_BOUNDS_H
