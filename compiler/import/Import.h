#ifndef KILN_COMPILER_IMPORT_IMPORT_H
#define KILN_COMPILER_IMPORT_IMPORT_H

#include "compiler/base/Constants.h"
#include "compiler/base/Options.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "mlir/Pass/PassManager.h"

namespace kiln {

/// Registers the dialects that kiln reads or makes, and their interface models.
void registerDialects(mlir::DialectRegistry &registry);

/// Reads MLIR text or bytecode and verifies it. Returns null after emitting an
/// error. Modules that `context` has read before are no longer usable.
///
/// Large constants stay in `source`, which must outlive `constants`: the module
/// names them as `dense_resource`s without data. Each op of a text module is
/// located at its place in `source`, under the name `kOwnFileName`.
mlir::OwningOpRef<mlir::ModuleOp> parseModule(const Source &source,
                                              mlir::MLIRContext &context,
                                              const CompileOptions &options,
                                              Constants &constants);

/// Call this before `context` parses another module. It frees bytecode's blobs,
/// and the names of resources, which MLIR would otherwise make unique.
void forgetResources(mlir::MLIRContext &context);

/// Call this after the last read of `constants`. Emits an error if any read met
/// something other than hex digits, which `parseModule` may have skipped.
mlir::LogicalResult checkDecodedDigits(const Source &source,
                                       mlir::MLIRContext &context,
                                       const Constants &constants);

/// Refuses what kiln does not take, and brings the rest to the form that later
/// phases expect: public functions, external ones and constant
/// `memref.global`s. No TOSA, `tm_tensor`, `ml_program` or `index` op is left,
/// and no complex arithmetic. Every linalg op is a `LinalgOp`, and every
/// integer is signless.
void addImportPasses(mlir::OpPassManager &pm);

} // namespace kiln

#endif // KILN_COMPILER_IMPORT_IMPORT_H
