#ifndef KILN_COMPILER_KERNEL_SCHEDULE_STAGE_H
#define KILN_COMPILER_KERNEL_SCHEDULE_STAGE_H

#include "compiler/kernel/ir/Statement.h"

namespace kiln {

/// A store at each point of `vars`, before it has a schedule.
struct Stage {
  /// Outermost first, as the stored buffer lies in memory.
  Exprs vars;
  Store store;

  Exprs roots() const { return {store.address, store.value}; }
};

/// As for an expression, and for the stage's own loops as well.
std::optional<Stage> changeVars(Stage stage, ArrayRef<Expr> from,
                                ArrayRef<Expr> values, ArrayRef<Expr> to);

/// Drops variables with one value, and splits in two each variable, bound ones
/// too, that is divided by a factor of its extent. Reshapes leave those behind.
Stage splitVars(Stage stage);

/// Joins neighbouring variables, bound ones too, wherever that needs no
/// division.
Stage mergeVars(Stage stage);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_SCHEDULE_STAGE_H
