#include "compiler/import/Passes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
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

/// An extent of `tensor`, built from the operands of the op that defines it
/// where that is possible.
Value buildExtent(OpBuilder &builder, Value tensor, int64_t dimension) {
  Location location = tensor.getLoc();
  Operation *op = tensor.getDefiningOp();
  auto extentOf = [&](Value source) {
    return builder.createOrFold<tensor::DimOp>(location, source, dimension);
  };
  if (op && cast<ShapedType>(tensor.getType()).isDynamicDim(dimension)) {
    auto result = cast<OpResult>(tensor);
    builder.setInsertionPoint(op);
    if (auto filled = dyn_cast<DestinationStyleOpInterface>(op))
      return extentOf(filled.getTiedOpOperand(result)->get());
    if (isa<tensor::CastOp>(op))
      return extentOf(op->getOperand(0));
    ReifiedRankedShapedTypeDims shapes;
    if (succeeded(reifyResultShapes(builder, op, shapes)))
      return getValueOrCreateConstantIndexOp(
          builder, location, shapes[result.getResultNumber()][dimension]);
  }
  builder.setInsertionPointAfterValue(tensor);
  return extentOf(tensor);
}

/// Replaces the `tensor.dim`s of `tensor`, with one value for each dimension.
bool resolveExtents(OpBuilder &builder, Value tensor) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  if (!type)
    return false;
  SmallVector<tensor::DimOp> queries;
  for (Operation *user : tensor.getUsers())
    if (auto query = dyn_cast<tensor::DimOp>(user);
        query && !query->use_empty())
      queries.push_back(query);

  SmallVector<Value> extents(type.getRank());
  for (tensor::DimOp query : queries) {
    int64_t dimension = query.getConstantIndex().value_or(-1);
    if (dimension < 0 || dimension >= type.getRank())
      continue;
    if (!extents[dimension])
      extents[dimension] = buildExtent(builder, tensor, dimension);
    query.replaceAllUsesWith(extents[dimension]);
  }
  return !queries.empty();
}

/// Goes from the last value to the first: resolving the extents of one asks
/// only for those of earlier ones.
bool resolveExtents(Region &region) {
  OpBuilder builder(region.getContext());
  bool changed = false;
  for (Block &block : llvm::reverse(region)) {
    for (Operation &op : llvm::reverse(block)) {
      for (Value result : op.getResults())
        changed |= resolveExtents(builder, result);
      for (Region &nested : op.getRegions())
        changed |= resolveExtents(nested);
    }
    for (Value argument : block.getArguments())
      changed |= resolveExtents(builder, argument);
  }
  return changed;
}

void eraseDeadOps(func::FuncOp function) {
  function.getBody().walk<WalkOrder::PostOrder, ReverseIterator>(
      [](Operation *op) {
        if (isOpTriviallyDead(op))
          op->erase();
      });
}

struct Simplify : impl::SimplifyPassBase<Simplify> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      (void)eraseUnreachableBlocks(rewriter, function.getBody());
      foldSizes(function);
      if (resolveExtents(function.getBody()))
        foldSizes(function);
      eraseDeadOps(function);
    }
  }
};

} // namespace
} // namespace kiln
