#ifndef KILN_COMPILER_IMPORT_IMPORT_H
#define KILN_COMPILER_IMPORT_IMPORT_H

#include "compiler/base/Constants.h"
#include "compiler/base/Options.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "mlir/Pass/PassManager.h"

#include <string_view>

namespace kiln {

/// Registers the dialects that kiln reads or makes, and their interface models.
void registerDialects(mlir::DialectRegistry &registry);

/// Reads MLIR text or bytecode, verifies it and checks that kiln takes it.
/// Returns null after emitting an error.
///
/// Large constants stay in `source`, which must outlive `constants`: the module
/// names them as `dense_resource`s without data. Each op of a text module is
/// located at its place in `source`, under an empty file name.
mlir::OwningOpRef<mlir::ModuleOp> parseModule(std::string_view source,
                                              mlir::MLIRContext &context,
                                              const CompileOptions &options,
                                              Constants &constants);

/// Brings a parsed module to the form that the later phases take: functions of
/// linalg, tensor, arith, math, complex, index, scf, cf, affine, memref,
/// vector, ub and bufferization ops, and `memref.global` constants. Calls are
/// inlined where they can be, and every remaining linalg op is a `LinalgOp`.
void addImportPasses(mlir::OpPassManager &pm, const CompileOptions &options,
                     Constants &constants);

} // namespace kiln

#endif // KILN_COMPILER_IMPORT_IMPORT_H
