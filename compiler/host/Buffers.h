#ifndef KILN_COMPILER_HOST_BUFFERS_H
#define KILN_COMPILER_HOST_BUFFERS_H

#include "compiler/base/Compilation.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"

namespace kiln::host {

/// The bytes from one element of this type to the next.
uint64_t storageBytes(mlir::Type element);

/// The row-major memref with the shape and elements of `shaped`.
mlir::MemRefType denseType(mlir::Type shaped);

/// `type`, less its memory space if it is a memref: a CPU has only one.
mlir::Type withoutSpace(mlir::Type type);

/// `memref<i8>`, which stands for a bare address.
mlir::MemRefType addressType(mlir::MLIRContext *context);

/// Whether `value` is a memref with the identity layout.
bool isDense(mlir::Value value);

mlir::Value productOf(mlir::OpBuilder &builder, mlir::Location loc,
                      llvm::ArrayRef<mlir::OpFoldResult> factors);

/// One extent of a memref, without a `memref.dim` if its maker states it.
mlir::OpFoldResult extentOf(mlir::OpBuilder &builder, mlir::Location loc,
                            mlir::Value buffer, int64_t dim);
llvm::SmallVector<mlir::OpFoldResult>
extentsOf(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value buffer);

/// Those of `extents`, one for each dimension, that `type` has as `?`.
llvm::SmallVector<mlir::Value>
dynamicExtents(mlir::OpBuilder &builder, mlir::Location loc,
               mlir::ShapedType type,
               llvm::ArrayRef<mlir::OpFoldResult> extents);

/// A new dense buffer of `type`'s shape and elements.
mlir::Value allocate(mlir::OpBuilder &builder, mlir::Location loc,
                     mlir::Type type,
                     llvm::ArrayRef<mlir::OpFoldResult> extents);

/// A new dense buffer of `type` with the contents of `buffer`.
mlir::Value copyOf(mlir::OpBuilder &builder, mlir::Location loc,
                   mlir::Type type, mlir::Value buffer);

/// The memory of the dense `buffer` as a dense buffer of `type`.
mlir::Value viewAs(mlir::OpBuilder &builder, mlir::Location loc,
                   mlir::Value buffer, mlir::Type type,
                   llvm::ArrayRef<mlir::OpFoldResult> extents = {});

/// The earliest buffer of which the dense `buffer` is only another shape.
mlir::Value beforeReshapes(mlir::Value buffer);

/// The buffer that `buffer` is a direct view of, if it is one.
mlir::Value viewedBy(mlir::Value buffer);

/// What `buffer` is a view of in the end: an allocation, constant data, an
/// argument, or a choice of control flow.
mlir::Value rootOf(mlir::Value buffer);

/// Whether a write through one of two roots could change the other.
bool mayOverlap(mlir::Value left, mlir::Value right);

/// Makes `kiln.data` ops for constants, and a `DataPiece` for each distinct
/// one.
class ConstantPool {
public:
  /// The symbols start with `stem`, which no other pool may use.
  ConstantPool(Compilation &compilation, llvm::StringRef stem)
      : compilation(compilation), stem(stem) {}

  mlir::Value bufferOf(mlir::OpBuilder &builder, mlir::Location loc,
                       mlir::ElementsAttr constant);

private:
  Compilation &compilation;
  llvm::StringRef stem;
  llvm::DenseMap<mlir::Attribute, std::string> symbols;
};

} // namespace kiln::host

#endif // KILN_COMPILER_HOST_BUFFERS_H
