#ifndef KILN_COMPILER_HOST_LIFETIMES_H
#define KILN_COMPILER_HOST_LIFETIMES_H

#include "compiler/host/ControlFlow.h"

namespace kiln::host {

/// When the memory of each buffer of a function is in use, under any name.
class Lifetimes {
public:
  /// `order` is that of `function`, and must outlive this.
  Lifetimes(mlir::Operation *function, const ProgramOrder &order);

  ProgramOrder::Span of(mlir::Value buffer) const { return spans.at(buffer); }

  /// The block arguments that may still hold a buffer from an earlier run of
  /// `allocation` when it runs again. No other value can, but views of them.
  llvm::SmallVector<mlir::Value> survivors(mlir::Operation *allocation) const;

private:
  ProgramOrder::Span ownSpan(mlir::Value buffer) const;

  mlir::Operation *function;
  const ProgramOrder &order;
  mlir::DominanceInfo dominance;
  llvm::DenseMap<mlir::Value, ProgramOrder::Span> spans;
  /// The views of each buffer, and the choices that may be it.
  llvm::DenseMap<mlir::Value, llvm::SmallVector<mlir::Value, 1>> aliases;
};

} // namespace kiln::host

#endif // KILN_COMPILER_HOST_LIFETIMES_H
