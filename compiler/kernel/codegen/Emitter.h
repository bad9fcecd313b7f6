#ifndef KILN_COMPILER_KERNEL_CODEGEN_EMITTER_H
#define KILN_COMPILER_KERNEL_CODEGEN_EMITTER_H

#include "compiler/kernel/Routine.h"

namespace kiln {

/// Defines the function `name`. It adds expressions to the routine's pool.
void emitRoutine(const Routine &routine, const Target &target,
                 llvm::Module &module, const std::string &name);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_CODEGEN_EMITTER_H
