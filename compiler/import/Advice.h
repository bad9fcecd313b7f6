// What to tell users whose module is meant for another compiler or for an older
// MLIR.

#ifndef KILN_COMPILER_IMPORT_ADVICE_H
#define KILN_COMPILER_IMPORT_ADVICE_H

#include "mlir/IR/Diagnostics.h"

namespace kiln {

/// An error that kiln does not take `dialect`, with how to convert from it.
mlir::Diagnostic refuseDialect(mlir::Location location,
                               llvm::StringRef dialect);

/// Adds a note to an error about an unknown op, if its name says what happened.
void adviseOnUnknownOp(mlir::Diagnostic &error, llvm::StringRef name);

/// Restates an error of MLIR's parser or bytecode reader, or adds a note to it,
/// where it knows the cause. `line` is the text that the error points into.
void explainParseError(mlir::Diagnostic &error, llvm::StringRef line);

} // namespace kiln

#endif // KILN_COMPILER_IMPORT_ADVICE_H
