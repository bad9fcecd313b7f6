#include "compiler/import/Import.h"

#include "compiler/import/Passes.h"

namespace kiln {

void addImportPasses(mlir::OpPassManager &pm, const CompileOptions &options,
                     Constants &constants) {
  pm.addPass(createDropUnusedPass());
  pm.addPass(createCheckInputPass());
  pm.addPass(createInlineGlobalsPass());
  // TOSA's lowering reads the signedness of its operands' types.
  pm.addPass(createLowerTosaPass());
  pm.addPass(createDropSignednessPass());
  pm.addPass(createLowerTmTensorPass());
  pm.addPass(createDecomposePass());
  pm.addPass(createLowerScalarsPass());
  pm.addPass(createInlineCallsPass());
  pm.addPass(createGuardGathersPass());
  pm.addPass(createDetensorizePass());
  pm.addPass(createSimplifyPass());
}

} // namespace kiln
