#include "compiler/import/Passes.h"

#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace kiln {

#define GEN_PASS_DEF_DROPUNUSEDPASS
#include "compiler/import/Passes.h.inc"

namespace {

struct DropUnused : impl::DropUnusedPassBase<DropUnused> {
  void runOnOperation() override {
    if (llvm::all_of(getOperation().getOps<SymbolOpInterface>(),
                     [](SymbolOpInterface op) { return op.isPublic(); }))
      return;
    OpPassManager pm(ModuleOp::getOperationName());
    pm.addPass(createSymbolDCEPass());
    if (failed(runPipeline(pm, getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace kiln
