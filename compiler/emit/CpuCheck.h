#ifndef KILN_COMPILER_EMIT_CPUCHECK_H
#define KILN_COMPILER_EMIT_CPUCHECK_H

#include "compiler/emit/Targets.h"

#include "llvm/IR/IRBuilder.h"

namespace kiln {

/// Emits baseline code that asks the running CPU, and its operating system,
/// about the features of `targets`. Returns an `i1` for each: whether it runs.
std::vector<llvm::Value *>
emitCpuChecks(llvm::IRBuilder<> &builder,
              llvm::ArrayRef<ResolvedTarget> targets);

} // namespace kiln

#endif // KILN_COMPILER_EMIT_CPUCHECK_H
