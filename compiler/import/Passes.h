#ifndef KILN_COMPILER_IMPORT_PASSES_H
#define KILN_COMPILER_IMPORT_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace kiln {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/import/Passes.h.inc"

} // namespace kiln

#endif // KILN_COMPILER_IMPORT_PASSES_H
