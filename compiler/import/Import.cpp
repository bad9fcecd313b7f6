#include "compiler/import/Import.h"

#include "compiler/import/Passes.h"

namespace kiln {

void addImportPasses(mlir::OpPassManager &pm) {
  pm.addPass(createDropUnusedPass());
  pm.addPass(createCheckInputPass());
  pm.addPass(createInlineGlobalsPass());
  // TOSA's lowering reads the signedness of its operands' types.
  pm.addPass(createLowerTosaPass());
  pm.addPass(createDropSignednessPass());
  pm.addPass(createLowerTmTensorPass());
  pm.addPass(createDecomposePass());
  // The lowerings above make `index` ops, and scalar ops out of tensor ones.
  pm.addPass(createLowerScalarsPass());
  // Until here a function is lowered once, however often it is called.
  pm.addPass(createInlineCallsPass());
  pm.addPass(createGuardGathersPass());
  pm.addPass(createDetensorizePass());
  pm.addPass(createSimplifyPass());
}

} // namespace kiln
