#include "compiler/base/DeadOps.h"
#include "compiler/import/Passes.h"

#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace kiln {

#define GEN_PASS_DEF_SIMPLIFYPASS
#include "compiler/import/Passes.h.inc"

namespace {

bool isWorthFolding(Operation *op) {
  if (isa<tensor::DimOp, tensor::RankOp, tensor::ExtractOp, tensor::CastOp>(op))
    return true;
  return op->getNumResults() == 1 && op->getNumOperands() > 0 &&
         op->getResult(0).getType().isIntOrIndex() &&
         isa<arith::ArithDialect, affine::AffineDialect>(op->getDialect()) &&
         op->getNumRegions() == 0;
}

/// Folds the code between the linalg ops. Their bodies are for later phases.
void foldSizes(func::FuncOp function) {
  OpBuilder builder(function.getContext());
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<linalg::LinalgOp>(op))
      return WalkResult::skip();
    if (auto check = dyn_cast<cf::AssertOp>(op);
        check && matchPattern(check.getArg(), m_One())) {
      op->erase();
      return WalkResult::skip();
    }
    SmallVector<Value> folded;
    builder.setInsertionPoint(op);
    if (!isWorthFolding(op) || failed(builder.tryFold(op, folded)) ||
        folded.empty())
      return WalkResult::advance();
    op->replaceAllUsesWith(folded);
    op->erase();
    return WalkResult::skip();
  });
}

struct Simplify : impl::SimplifyPassBase<Simplify> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      (void)eraseUnreachableBlocks(rewriter, function.getBody());
      foldSizes(function);
      eraseDeadOps(function);
    }
  }
};

} // namespace
} // namespace kiln
