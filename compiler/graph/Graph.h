#ifndef KILN_COMPILER_GRAPH_GRAPH_H
#define KILN_COMPILER_GRAPH_GRAPH_H

#include "compiler/base/Compilation.h"

#include "mlir/Pass/PassManager.h"

namespace kiln {

/// Replaces tensor ops with launches of kernels, which it adds to the program
/// with their constants. Ops that it does not understand stay, for the host
/// phase to make plain loops of; so it never fails.
void addGraphPasses(mlir::OpPassManager &pm, Compilation &compilation);

} // namespace kiln

#endif // KILN_COMPILER_GRAPH_GRAPH_H
