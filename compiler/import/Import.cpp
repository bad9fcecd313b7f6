#include "compiler/import/Import.h"

#include "mlir/Transforms/Passes.h"

namespace kiln {

void addImportPasses(mlir::OpPassManager &pm, const CompileOptions &options,
                     Constants &constants) {
  pm.addPass(mlir::createSymbolDCEPass());
}

} // namespace kiln
