#ifndef KILN_COMPILER_HOST_CONTROLFLOW_H
#define KILN_COMPILER_HOST_CONTROLFLOW_H

#include "mlir/IR/Dominance.h"
#include "mlir/IR/Operation.h"

namespace kiln::host {

/// The values among which control flow chooses `value`. Empty if `value` is not
/// such a choice: a block argument, a result of a region or of a select.
llvm::SmallVector<mlir::Value> incomingValues(mlir::Value value);

/// The one value besides `value` among `choices`, if it can replace `value`.
mlir::Value soleChoice(mlir::Value value, mlir::ValueRange choices,
                       mlir::DominanceInfo &dominance);

/// Whether one run of `op` may run one of its regions several times.
bool repeatsRegions(mlir::Operation *op);

/// Calls `visit` on every block argument and result under `root`.
void forEachValue(mlir::Operation *root,
                  llvm::function_ref<void(mlir::Value)> visit);

/// Numbers the ops of a function: each after those that dominate it, and right
/// before those that it holds. Stale once an op is erased.
class ProgramOrder {
public:
  /// The positions from `first` to `last`, both included.
  struct Span {
    unsigned first = 0;
    unsigned last = 0;
  };

  explicit ProgramOrder(mlir::Operation *function);

  llvm::ArrayRef<mlir::Operation *> ops() const { return order; }
  Span spanOf(mlir::Operation *op) const { return spans.lookup(op); }
  Span spanOf(mlir::Block *block) const;

  /// Widens `span` over each cycle of blocks in `region` that it touches.
  Span withCycles(Span span, mlir::Region *region) const;

  /// Whether one call of the function may run `op` several times.
  bool mayRepeat(mlir::Operation *op) const;

private:
  void number(mlir::Region &region);

  std::vector<mlir::Operation *> order;
  llvm::DenseMap<mlir::Operation *, Span> spans;
  /// Ascending and disjoint.
  llvm::DenseMap<mlir::Region *, llvm::SmallVector<Span>> cycles;
};

} // namespace kiln::host

#endif // KILN_COMPILER_HOST_CONTROLFLOW_H
