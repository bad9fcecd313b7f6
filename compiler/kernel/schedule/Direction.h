#ifndef KILN_COMPILER_KERNEL_SCHEDULE_DIRECTION_H
#define KILN_COMPILER_KERNEL_SCHEDULE_DIRECTION_H

#include "compiler/kernel/schedule/KernelBuilder.h"
#include "compiler/kernel/schedule/Stage.h"

namespace kiln {

/// Which way a stage's vectors run.
struct Direction {
  /// One of its variables, or null. A reduction that does not depend on this
  /// runs its vectors along its own last variable.
  Expr var;
  unsigned lanes = 1;
  /// If not null, some accesses run along this variable, and are transposed in
  /// registers.
  Expr across;
  /// For the whole stage, roughly.
  double cycles = 0;
};

/// The cheapest direction, going by the strides of loads and of the store.
Direction chooseDirection(KernelBuilder &builder, const Stage &stage);

/// Gives each reduction that may be reordered its most contiguous variable
/// last.
Stage orderReductions(const KernelBuilder &builder, Stage stage);

/// The loops of `value` that no other loop holds.
SmallVector<Expr> outermostLoops(Expr value);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_SCHEDULE_DIRECTION_H
