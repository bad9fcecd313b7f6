#ifndef KILN_COMPILER_HOST_EXTENTS_H
#define KILN_COMPILER_HOST_EXTENTS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace kiln::host {

using Extents = llvm::SmallVector<mlir::OpFoldResult>;

/// Replaces each `tensor.dim` by an expression in what decides it: the extents
/// of arguments, scalars, or the extents of a tensor that control flow resizes.
void resolveExtents(mlir::func::FuncOp function);

/// The numbers that control flow may pass to `number`, on their own or as the
/// extent of a buffer whose `memref.dim` it is. Empty if they are too many.
llvm::SmallVector<mlir::OpFoldResult> possibleValues(mlir::Value number);

/// Asserts, before each op, what it requires of its dynamic extents, and then
/// resolves them. Checks that always hold, and repeated ones, are left out.
void checkExtents(mlir::func::FuncOp function);

} // namespace kiln::host

#endif // KILN_COMPILER_HOST_EXTENTS_H
