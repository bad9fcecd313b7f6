#ifndef KILN_COMPILER_HOST_ENTRYPOINTS_H
#define KILN_COMPILER_HOST_ENTRYPOINTS_H

#include "compiler/base/Compilation.h"
#include "compiler/host/LowerToLlvm.h"
#include "compiler/host/Statuses.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace kiln::host {

/// The functions of the C ABI for one planned function, which stays as it is:
/// an entry with its `_workspace_bytes`, or a `_result_shapes`, and their
/// packed forms if the options ask. Null after an error.
std::unique_ptr<llvm::Module> translateEntryPoints(mlir::func::FuncOp function,
                                                   Compilation &compilation,
                                                   Statuses &statuses,
                                                   LlvmLowering &lowering);

} // namespace kiln::host

#endif // KILN_COMPILER_HOST_ENTRYPOINTS_H
