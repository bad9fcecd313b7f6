#ifndef KILN_COMPILER_BASE_LOCATION_H
#define KILN_COMPILER_BASE_LOCATION_H

#include "compiler/base/Diagnostic.h"

#include "mlir/IR/Location.h"

namespace kiln {

/// The file name in MLIR locations that point into the submitted text.
inline constexpr llvm::StringLiteral kOwnFileName = "<input>";

/// The place that best stands for `location`: for an inlined op, its own.
SourceLocation sourceLocationOf(mlir::Location location);

} // namespace kiln

#endif // KILN_COMPILER_BASE_LOCATION_H
