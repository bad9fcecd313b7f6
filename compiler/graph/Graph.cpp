#include "compiler/graph/Graph.h"

#include "compiler/graph/Steps.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

using namespace mlir;

namespace kiln {
namespace {

void optimize(TensorGraph &graph, const Compilation &compilation) {
  const CompileOptions &options = compilation.options;
  resolveViewsAndConstants(graph, /*mayReorder=*/!options.strictFp);
  if (!options.strictFp)
    splitLongSums(graph);
  // Layouts decide the order of loops, on which fusion depends.
  if (options.dataTiling) {
    mergeSiblings(graph, compilation.target);
    chooseLayouts(graph, compilation.target);
  }
  crop(graph);
  fuse(graph);
  if (compilation.leanness < kMaxLeanness)
    joinAttention(graph);
  if (compilation.leanness == 0 && options.dataTiling)
    joinStrips(graph, compilation.target);
}

class MakeKernels : public PassWrapper<MakeKernels, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(MakeKernels)

  explicit MakeKernels(Compilation &compilation) : compilation(compilation) {}

  StringRef getName() const override { return "make-kernels"; }

  void runOnOperation() override {
    Program &program = compilation.program;
    Weights weights(compilation);
    Microkernels microkernels;
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      TensorGraph graph;
      lift(graph, function, weights);
      optimize(graph, compilation);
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
