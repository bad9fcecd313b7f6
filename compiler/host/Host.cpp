#include "compiler/host/Host.h"

#include "compiler/dialect/KilnOps.h"
#include "compiler/host/Extents.h"
#include "compiler/host/Passes.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

using namespace mlir;

namespace kiln::host {
namespace {

struct Stage {
  StringRef name;
  LogicalResult (*run)(ModuleOp, Compilation &);
};

constexpr Stage kStages[] = {
    {"describe-entries", describeEntries},
    // On tensors, dead work is still plain to see.
    {"add-result-shapes", addResultShapes},
    {"expand-tensor-ops", expandTensorOps},
    {"bufferize", bufferize},
    {"simplify-buffers", simplifyBuffers},
    {"lower-signatures", lowerSignatures},
    {"resolve-buffer-extents", resolveBufferExtents},
    // The next three tell buffers apart, which one workspace would prevent.
    {"hoist-transfers", hoistTransfers},
    {"choose-stack", chooseStack},
    {"outline-loops", outlineLoops},
    {"plan-workspace", planWorkspace},
    {"emit-pieces", emitPieces},
};

class FunctionObjectPass
    : public PassWrapper<FunctionObjectPass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(FunctionObjectPass)

  FunctionObjectPass(StringRef name, std::function<LogicalResult(ModuleOp)> run)
      : name(name), run(std::move(run)) {}

  StringRef getName() const override { return name; }
  StringRef getArgument() const override { return name; }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<affine::AffineDialect, arith::ArithDialect,
                    cf::ControlFlowDialect, complex::ComplexDialect,
                    func::FuncDialect, KilnDialect, linalg::LinalgDialect,
                    LLVM::LLVMDialect, math::MathDialect, memref::MemRefDialect,
                    scf::SCFDialect, tensor::TensorDialect, ub::UBDialect,
                    vector::VectorDialect>();
  }

  void runOnOperation() override {
    if (failed(run(getOperation())))
      signalPassFailure();
  }

private:
  StringRef name;
  std::function<LogicalResult(ModuleOp)> run;
};

} // namespace

std::vector<StringRef> passNames() {
  std::vector<StringRef> names;
  for (const Stage &stage : kStages)
    names.push_back(stage.name);
  return names;
}

void addPass(OpPassManager &pm, StringRef name, Compilation &compilation) {
  const Stage *stage = llvm::find_if(
      kStages, [&](const Stage &stage) { return stage.name == name; });
  pm.addPass(std::make_unique<FunctionObjectPass>(
      stage->name, [stage, &compilation](ModuleOp module) {
        return stage->run(module, compilation);
      }));
}

} // namespace kiln::host

namespace kiln {

void addExtentPasses(OpPassManager &pm) {
  pm.addPass(std::make_unique<host::FunctionObjectPass>(
      "check-extents", [](ModuleOp module) {
        for (auto function : module.getOps<func::FuncOp>())
          host::checkExtents(function);
        return success();
      }));
}

void addHostPasses(OpPassManager &pm, Compilation &compilation) {
  for (StringRef name : host::passNames())
    host::addPass(pm, name, compilation);
}

} // namespace kiln
