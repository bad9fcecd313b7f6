#ifndef KILN_COMPILER_IMPORT_DIAGNOSTICCOLLECTOR_H
#define KILN_COMPILER_IMPORT_DIAGNOSTICCOLLECTOR_H

#include "compiler/base/Diagnostic.h"
#include "compiler/base/Location.h"

#include "mlir/IR/Diagnostics.h"

namespace kiln {

/// While it lives, appends the context's diagnostics to `into`. Unlike MLIR's
/// own handlers, it never opens a file that a location names.
class DiagnosticCollector : mlir::ScopedDiagnosticHandler {
public:
  DiagnosticCollector(mlir::MLIRContext &context,
                      std::vector<Diagnostic> &into);
};

} // namespace kiln

#endif // KILN_COMPILER_IMPORT_DIAGNOSTICCOLLECTOR_H
