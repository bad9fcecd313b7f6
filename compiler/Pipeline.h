#ifndef KILN_COMPILER_PIPELINE_H
#define KILN_COMPILER_PIPELINE_H

#include "compiler/Compiler.h"
#include "compiler/emit/Variant.h"

namespace mlir {
class MLIRContext;
} // namespace mlir

namespace kiln {

/// Takes a module through all phases, for each of `targets`. Returns whether it
/// compiled; `result` gets the diagnostics, and all that describes the
/// artifact.
bool runPipeline(const Source &source, const CompileOptions &options,
                 llvm::ArrayRef<ResolvedTarget> targets,
                 mlir::MLIRContext &context, Workshop &workshop,
                 CompileResult &result);

} // namespace kiln

#endif // KILN_COMPILER_PIPELINE_H
