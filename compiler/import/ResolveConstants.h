#ifndef KILN_COMPILER_IMPORT_RESOLVECONSTANTS_H
#define KILN_COMPILER_IMPORT_RESOLVECONSTANTS_H

#include "compiler/base/Constants.h"

#include "mlir/IR/Operation.h"

namespace kiln {

/// Checks that `Constants::bytesOf` can give each constant among the attributes
/// of `op`, which need not be verified. Resources that MLIR's folders and
/// lowerings must read, such as scalars and shapes, become dense attributes.
mlir::LogicalResult resolveConstants(mlir::Operation *op, bool zeroFillElided,
                                     Constants &constants);

} // namespace kiln

#endif // KILN_COMPILER_IMPORT_RESOLVECONSTANTS_H
