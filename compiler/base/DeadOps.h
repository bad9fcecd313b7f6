#ifndef KILN_COMPILER_BASE_DEADOPS_H
#define KILN_COMPILER_BASE_DEADOPS_H

#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace kiln {

/// Erases the ops under `root` that have neither a user nor an effect.
inline void eraseDeadOps(mlir::Operation *root) {
  root->walk<mlir::WalkOrder::PostOrder, mlir::ReverseIterator>(
      [&](mlir::Operation *op) {
        if (op != root && mlir::isOpTriviallyDead(op))
          op->erase();
      });
}

} // namespace kiln

#endif // KILN_COMPILER_BASE_DEADOPS_H
