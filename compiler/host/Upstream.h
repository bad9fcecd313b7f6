#ifndef KILN_COMPILER_HOST_UPSTREAM_H
#define KILN_COMPILER_HOST_UPSTREAM_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace kiln::host {

/// Whether `root` or an op in it passes `test`. Upstream passes cost up to a
/// millisecond just to set up, so each runs only where it has work.
inline bool holdsOp(mlir::Operation *root,
                    llvm::function_ref<bool(mlir::Operation *)> test) {
  return root
      ->walk([&](mlir::Operation *op) {
        return test(op) ? mlir::WalkResult::interrupt()
                        : mlir::WalkResult::advance();
      })
      .wasInterrupted();
}

template <typename... Dialects> bool holdsDialect(mlir::Operation *root) {
  return holdsOp(root, [](mlir::Operation *op) {
    return llvm::isa_and_present<Dialects...>(op->getDialect());
  });
}

/// Of the scalar ops without effects, only divisions may. Upstream takes three
/// of them to be speculatable.
inline bool mayTrap(mlir::Operation *op) {
  using namespace mlir::arith;
  return !mlir::isSpeculatable(op) ||
         (llvm::isa<RemSIOp, RemUIOp, FloorDivSIOp>(op) &&
          mlir::getConstantIntValue(op->getOperand(1)).value_or(0) <= 0);
}

/// Without folding: upstream folds `math` ops with the host's libm, whose
/// results vary with the CPU.
inline mlir::GreedyRewriteConfig withoutFolding() {
  return mlir::GreedyRewriteConfig().enableFolding(false);
}

/// Runs `passes` on `op`, in order.
template <typename... Passes>
mlir::LogicalResult runPasses(mlir::Operation *op, Passes... passes) {
  mlir::PassManager pm(op->getName(), mlir::PassManager::Nesting::Implicit);
  pm.enableVerifier(false);
  (pm.addPass(std::move(passes)), ...);
  return pm.run(op);
}

} // namespace kiln::host

#endif // KILN_COMPILER_HOST_UPSTREAM_H
