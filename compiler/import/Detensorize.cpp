#include "compiler/import/Passes.h"

using namespace mlir;

namespace kiln {

#define GEN_PASS_DEF_DETENSORIZEPASS
#include "compiler/import/Passes.h.inc"

namespace {

bool isRankZero(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && type.getRank() == 0;
}

bool isStructuredControlFlow(Operation *op) {
  return isa<scf::ForOp, scf::WhileOp, scf::IfOp, scf::IndexSwitchOp,
             scf::ExecuteRegionOp, affine::AffineForOp, affine::AffineIfOp>(op);
}

/// Whether `op` only hands its rank-0 operands on, to a block or as results.
bool forwardsOperands(Operation *op) {
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return !isa<ShapedType>(select.getCondition().getType());
  return isa<BranchOpInterface>(op) || isStructuredControlFlow(op) ||
         (op->hasTrait<OpTrait::IsTerminator>() &&
          isStructuredControlFlow(op->getParentOp()));
}

bool hasNoLoops(linalg::LinalgOp op) {
  return op.hasPureTensorSemantics() && op.getNumLoops() == 0 &&
         llvm::all_of(op->getResults(), isRankZero);
}

/// Each converted value gets a `from_elements` for its old users, and each
/// converted use an `extract`. Pairs of the two then cancel.
class Detensorizer {
public:
  explicit Detensorizer(MLIRContext *context) : builder(context) {}

  void run(func::FuncOp function) {
    SmallVector<Operation *> ops;
    function.walk([&](Operation *op) { ops.push_back(op); });
    for (Operation *op : ops)
      convertDefinitions(op);
    for (Operation *op : ops) {
      if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op)) {
        if (hasNoLoops(linalgOp))
          inlineBody(linalgOp);
      } else if (auto insert = dyn_cast<tensor::InsertOp>(op)) {
        builder.setInsertionPoint(op);
        if (isRankZero(insert))
          replaceByScalars(op, insert.getScalar());
      } else if (forwardsOperands(op)) {
        for (OpOperand &operand : op->getOpOperands())
          if (isRankZero(operand.get()))
            operand.set(elementOf(operand.get()));
      }
    }
  }

private:
  void convertDefinitions(Operation *op) {
    bool isFunction = isa<func::FuncOp>(op);
    if (!isFunction && !forwardsOperands(op))
      return;
    for (Value result : op->getResults())
      convertDefinition(result);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        if (!isFunction || !block.isEntryBlock())
          for (Value argument : block.getArguments())
            convertDefinition(argument);
  }

  void convertDefinition(Value value) {
    if (!isRankZero(value))
      return;
    Type type = value.getType();
    value.setType(getElementTypeOrSelf(type));
    builder.setInsertionPointAfterValue(value);
    auto wrapped =
        tensor::FromElementsOp::create(builder, value.getLoc(), type, value);
    value.replaceAllUsesExcept(wrapped, wrapped);
  }

  /// Reads `tensor` where it is defined, and so outside the loops that use it.
  Value elementOf(Value tensor) {
    if (auto wrapped = tensor.getDefiningOp<tensor::FromElementsOp>())
      return wrapped.getElements().front();
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointAfterValue(tensor);
    return tensor::ExtractOp::create(builder, tensor.getLoc(), tensor,
                                     ValueRange());
  }

  Value elementOf(linalg::LinalgOp op, OpOperand &operand) {
    if (!isa<RankedTensorType>(operand.get().getType()))
      return operand.get();
    if (isRankZero(operand.get()))
      return elementOf(operand.get());
    SmallVector<Value> indices;
    for (int64_t index :
         op.getMatchingIndexingMap(&operand).compose(ArrayRef<int64_t>()))
      indices.push_back(
          arith::ConstantIndexOp::create(builder, op.getLoc(), index));
    return tensor::ExtractOp::create(builder, op.getLoc(), operand.get(),
                                     indices);
  }

  void inlineBody(linalg::LinalgOp op) {
    builder.setInsertionPoint(op);
    Block *body = op.getBlock();
    for (auto [operand, argument] :
         llvm::zip(op->getOpOperands(), body->getArguments()))
      if (!argument.use_empty())
        argument.replaceAllUsesWith(elementOf(op, operand));
    op->getBlock()->getOperations().splice(op->getIterator(),
                                           body->getOperations(), body->begin(),
                                           std::prev(body->end()));
    replaceByScalars(op, body->getTerminator()->getOperands());
  }

  void replaceByScalars(Operation *op, ValueRange scalars) {
    for (auto [result, scalar] : llvm::zip(op->getResults(), scalars))
      result.replaceAllUsesWith(tensor::FromElementsOp::create(
          builder, op->getLoc(), result.getType(), scalar));
    op->erase();
  }

  OpBuilder builder;
};

bool hasControlFlow(func::FuncOp function) {
  return function
      .walk<WalkOrder::PreOrder>([](Operation *op) {
        if (op->hasSuccessors() || isStructuredControlFlow(op))
          return WalkResult::interrupt();
        return isa<func::FuncOp>(op) ? WalkResult::advance()
                                     : WalkResult::skip();
      })
      .wasInterrupted();
}

struct Detensorize : impl::DetensorizePassBase<Detensorize> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (hasControlFlow(function))
        Detensorizer(&getContext()).run(function);
  }
};

} // namespace
} // namespace kiln
