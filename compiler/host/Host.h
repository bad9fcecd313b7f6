#ifndef KILN_COMPILER_HOST_HOST_H
#define KILN_COMPILER_HOST_HOST_H

#include "compiler/base/Compilation.h"

#include "mlir/Pass/PassManager.h"

namespace kiln {

/// Runs right after import, while the ops that relate extents are still there.
/// Asserts that dynamic extents agree, and rewrites each `tensor.dim` in terms
/// of the function's arguments wherever no tensor's values decide it.
void addExtentPasses(mlir::OpPassManager &pm);

/// Compiles whatever the earlier phases left. Afterwards the program holds the
/// entries, and the code and data of the host level. The module shows each
/// function on planned buffers, and must outlive the program's pieces.
void addHostPasses(mlir::OpPassManager &pm, Compilation &compilation);

} // namespace kiln

#endif // KILN_COMPILER_HOST_HOST_H
