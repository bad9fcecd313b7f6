// Loops and branches that carry values in registers.

#ifndef KILN_COMPILER_KERNEL_CODEGEN_CONTROLFLOW_H
#define KILN_COMPILER_KERNEL_CODEGEN_CONTROLFLOW_H

#include "compiler/kernel/codegen/Values.h"

namespace kiln {

/// Emits one side or the other, each in a scope, and merges what they return.
ValueList emitBranch(Values &values, Expr condition,
                     llvm::function_ref<ValueList()> then,
                     llvm::function_ref<ValueList()> otherwise);

/// Binds `var` to each value below its extent, threading `state` through
/// `body`. `before` runs once ahead of the loop, and only if the loop does.
ValueList emitLoop(Values &values, Expr var, const ValueList &state,
                   llvm::function_ref<ValueList(const ValueList &)> body,
                   llvm::function_ref<void()> before = nullptr);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_CODEGEN_CONTROLFLOW_H
