#include "compiler/import/Passes.h"

#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;

namespace kiln {

#define GEN_PASS_DEF_LOWERTOSAPASS
#include "compiler/import/Passes.h.inc"

namespace {

bool isTosa(Operation *op) {
  return isa_and_nonnull<tosa::TosaDialect>(op->getDialect());
}

bool hasTosa(func::FuncOp function) {
  return function
      .walk([](Operation *op) {
        return isTosa(op) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

OpPassManager conversions() {
  OpPassManager pm(func::FuncOp::getOperationName());
  pm.addPass(tosa::createTosaInferShapesPass());
  pm.addPass(tosa::createTosaOptionalDecompositionsPass());
  pm.addPass(tosa::createTosaInferShapesPass());
  pm.addPass(createTosaToSCFPass());
  pm.addPass(tosa::createTosaToLinalgNamed());
  pm.addPass(tosa::createTosaToLinalg());
  pm.addPass(createTosaToTensorPass());
  pm.addPass(createTosaToArithPass({.includeApplyRescale = true}));
  return pm;
}

/// The conversions leave the shapes that their ops took as operands.
LogicalResult eraseLeftovers(func::FuncOp function) {
  WalkResult result = function.walk<WalkOrder::PostOrder, ReverseIterator>(
      [](Operation *op) -> WalkResult {
        if (!isTosa(op))
          return success();
        if (!isOpTriviallyDead(op))
          return op->emitOpError("cannot be lowered to linalg");
        op->erase();
        return success();
      });
  return failure(result.wasInterrupted());
}

struct LowerTosa : impl::LowerTosaPassBase<LowerTosa> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (!hasTosa(function))
        continue;
      OpPassManager pm = conversions();
      if (failed(runPipeline(pm, function)) || failed(eraseLeftovers(function)))
        return signalPassFailure();
    }
  }
};

} // namespace
} // namespace kiln
