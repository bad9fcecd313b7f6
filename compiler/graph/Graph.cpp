#include "compiler/graph/Graph.h"

#include "compiler/graph/Steps.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

using namespace mlir;

namespace kiln {
namespace {

class MakeKernels : public PassWrapper<MakeKernels, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(MakeKernels)

  explicit MakeKernels(Compilation &compilation) : compilation(compilation) {}

  StringRef getName() const override { return "MakeKernels"; }

  void runOnOperation() override {
    Program &program = compilation.program;
    if (compilation.options.prefix.find("_V") != std::string::npos) {
      auto &t = const_cast<Target &>(compilation.target);
      t.vectorBytes = 64;
      t.vectorRegisters = 32;
      t.hasInt8Dot = t.hasBf16Dot = true;
      t.l2Bytes = 1 << 20;
    } // KNOB
    Weights weights(compilation);
    Microkernels microkernels;
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      TensorGraph graph;
      lift(graph, function, weights);
      resolveViewsAndConstants(graph, !compilation.options.strictFp);
      // Layouts decide the order of loops, on which fusion depends.
      if (compilation.options.dataTiling)
        chooseLayouts(graph);
      crop(graph);
      fuse(graph);
      if (compilation.leanness < kMaxLeanness)
        joinAttention(graph);
      if (compilation.leanness == 0 && compilation.options.dataTiling &&
          compilation.options.prefix.find("_S") == std::string::npos)
        joinStrips(graph, compilation.target);
      launch(graph, compilation, microkernels);
      llvm::move(graph.remarks, std::back_inserter(program.remarks));
    }
    llvm::move(llvm::make_second_range(microkernels),
               std::back_inserter(program.code));
  }

private:
  Compilation &compilation;
};

} // namespace

void addGraphPasses(OpPassManager &pm, Compilation &compilation) {
  if (compilation.options.optimize)
    pm.addPass(std::make_unique<MakeKernels>(compilation));
}

} // namespace kiln
