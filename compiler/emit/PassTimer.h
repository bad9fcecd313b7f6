#ifndef KILN_COMPILER_EMIT_PASSTIMER_H
#define KILN_COMPILER_EMIT_PASSTIMER_H

#include "compiler/emit/Timeline.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"

namespace kiln {

/// Gives each run of an MLIR pass a span. For a context without threads.
class PassTimer : public mlir::PassInstrumentation {
public:
  explicit PassTimer(Timeline &timeline) : timeline(timeline) {}

  void runBeforePass(mlir::Pass *pass, mlir::Operation *) override {
    // An adaptor only runs other passes, and a pass may run a pipeline.
    if (!running && !pass->getName().ends_with("PassAdaptor")) {
      running = pass;
      llvm::StringRef name = pass->getArgument();
      span.emplace(timeline, (name.empty() ? pass->getName() : name).str(), 1);
    }
  }

  void runAfterPass(mlir::Pass *pass, mlir::Operation *) override {
    if (running == pass) {
      running = nullptr;
      span.reset();
    }
  }

  void runAfterPassFailed(mlir::Pass *pass, mlir::Operation *op) override {
    runAfterPass(pass, op);
  }

private:
  Timeline &timeline;
  mlir::Pass *running = nullptr;
  std::optional<Timeline::Scope> span;
};

} // namespace kiln

#endif // KILN_COMPILER_EMIT_PASSTIMER_H
