#ifndef KILN_COMPILER_IMPORT_TENSORBUILDER_H
#define KILN_COMPILER_IMPORT_TENSORBUILDER_H

#include "mlir/IR/Builders.h"

namespace kiln {

using Extents = llvm::SmallVector<mlir::OpFoldResult>;
using Values = llvm::SmallVector<mlir::Value>;

/// Builds the tensor ops and loops that take the place of one op, before it and
/// at its location. Callbacks run with the insertion point in their region.
class TensorBuilder : public mlir::ImplicitLocOpBuilder {
public:
  explicit TensorBuilder(mlir::Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}

  mlir::Value index(int64_t value);
  mlir::Value index(mlir::OpFoldResult value);
  mlir::Value toIndex(mlir::Value integer);
  mlir::Value real(mlir::Type type, double value);

  Extents extentsOf(mlir::Value tensor);
  mlir::Value empty(llvm::ArrayRef<mlir::OpFoldResult> extents,
                    mlir::Type element);
  mlir::Value filled(llvm::ArrayRef<mlir::OpFoldResult> extents,
                     mlir::Value element);
  /// Changes only which extents are static.
  mlir::Value castTo(mlir::Type type, mlir::Value tensor);

  /// Makes the call fail unless `0 <= position < extent`.
  void requireInRange(mlir::Value position, mlir::OpFoldResult extent);
  /// Makes the call fail unless the extents are equal.
  void requireEqual(llvm::ArrayRef<mlir::OpFoldResult> left,
                    llvm::ArrayRef<mlir::OpFoldResult> right);

  /// A `linalg.generic` that reduces over the loops that the last of `maps`
  /// leaves out. `body` takes an element of each input, and then of `init`.
  mlir::Value generic(mlir::ValueRange inputs, mlir::Value init,
                      llvm::ArrayRef<mlir::AffineMap> maps,
                      llvm::function_ref<mlir::Value(mlir::ValueRange)> body);
  /// A tensor like `init`, with `body` of its position as each element.
  mlir::Value tabulate(mlir::Value init,
                       llvm::function_ref<mlir::Value(Values)> body);
  /// With `zeroMaskedRows`, a row of -inf gives zeros rather than NaN.
  mlir::Value softmax(mlir::Value input, unsigned dimension,
                      bool zeroMaskedRows);

  using LoopBody = llvm::function_ref<Values(mlir::Value, Values carried)>;
  Values loop(mlir::Value begin, mlir::Value end, mlir::Value step,
              mlir::ValueRange carried, LoopBody body);
  /// Loops over every position within `extents`, in row-major order.
  Values loopNest(llvm::ArrayRef<mlir::OpFoldResult> extents,
                  mlir::ValueRange carried,
                  llvm::function_ref<Values(Values, Values carried)> body);

  /// Copies the one block of `region`, and returns the value that it yields.
  mlir::Value apply(mlir::Region &region, mlir::ValueRange arguments);
};

} // namespace kiln

#endif // KILN_COMPILER_IMPORT_TENSORBUILDER_H
