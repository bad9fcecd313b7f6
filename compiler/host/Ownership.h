#ifndef KILN_COMPILER_HOST_OWNERSHIP_H
#define KILN_COMPILER_HOST_OWNERSHIP_H

#include "compiler/host/ControlFlow.h"

#include "llvm/ADT/DenseSet.h"

namespace kiln::host {

/// Whether the result of `op` is its first operand's memory in another shape.
bool isTensorReshape(mlir::Operation *op);

/// Whether `op` itself may write to a memref.
bool mayWriteMemory(mlir::Operation *op);

/// Tells where a tensor's buffer may be overwritten.
///
/// A buffer has one owner at a time: a tensor, with its reshapes. Updating it,
/// or handing it to control flow, passes it on. So a block argument or a
/// region's result always owns its buffer, and no alias sets are needed.
class Ownership {
public:
  /// `order` must outlive this. Ops may be added meanwhile, but not erased.
  explicit Ownership(const ProgramOrder &order);

  /// Whether the buffer is the function's own, and nothing reads it during or
  /// after the op but through `use`.
  bool isLastUse(mlir::OpOperand &use);

  /// Whether `op` makes a tensor of a memref that stays as it is for as long as
  /// the tensor is read.
  bool borrowsMemref(mlir::Operation *op) const;

  /// Whether `tensor` has no contents yet.
  bool isUndefined(mlir::Value tensor) const;

private:
  mlir::Value ownerOf(mlir::Value tensor) const;
  bool isBorrowed(mlir::Value owner) const;
  bool isLiveOut(mlir::Value owner, mlir::Block *block);

  const ProgramOrder &order;
  /// The positions of the ops that may write to a memref, ascending.
  std::vector<unsigned> writes;
  /// For each reshape.
  llvm::DenseMap<mlir::Value, mlir::Value> owners;
  /// For each owner, a position for each operand that may read it, ascending.
  llvm::DenseMap<mlir::Value, llvm::SmallVector<unsigned, 2>> reads;
  llvm::DenseMap<mlir::Value, llvm::DenseSet<mlir::Block *>> liveOut;
};

} // namespace kiln::host

#endif // KILN_COMPILER_HOST_OWNERSHIP_H
