#ifndef KILN_COMPILER_HOST_LOWERTOLLVM_H
#define KILN_COMPILER_HOST_LOWERTOLLVM_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/IR/Module.h"

namespace kiln::host {

/// Lowers loops on buffers, with upstream's patterns, and translates them. It
/// sets those up when a module first needs them, and keeps them for the next.
class LlvmLowering {
public:
  LlvmLowering();
  ~LlvmLowering();

  /// Returns null after an error. The result must not outlive this. Each of its
  /// allocas is in an entry block, and it calls nothing new but libm.
  std::unique_ptr<llvm::Module> translate(mlir::ModuleOp module);

private:
  struct Patterns;
  mlir::LogicalResult lower(mlir::ModuleOp module);

  llvm::LLVMContext context;
  std::unique_ptr<Patterns> patterns;
};

/// Gives each element of less than a byte a byte of its own in memory, where
/// LLVM would pack a vector's. Computes bf16 in f32 and rounds it with integer
/// ops, where LLVM would call a function or flush denormals.
void widenNarrowTypes(mlir::ModuleOp module);

/// Replaces each `math` op that no instruction computes by calls of libm.
void callLibm(mlir::ModuleOp module);

} // namespace kiln::host

#endif // KILN_COMPILER_HOST_LOWERTOLLVM_H
