#include "compiler/host/ControlFlow.h"
#include "compiler/host/Extents.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;

namespace kiln::host {
namespace {

class ExtentResolver {
public:
  explicit ExtentResolver(func::FuncOp function)
      : function(function), builder(function.getContext()) {}

  void run();

private:
  Extents extentsOf(Value tensor);
  Extents infer(OpResult result);
  void resolve(tensor::DimOp dim);
  bool resolveChoices();

  func::FuncOp function;
  OpBuilder builder;
  DenseMap<Value, Extents> known;
  /// The `tensor.dim` ops that stand for the extents that nothing explains.
  SmallVector<tensor::DimOp> opaque;
  /// Each replaced `tensor.dim`, with what replaced it.
  llvm::MapVector<Value, Value> replaced;
};

Extents ExtentResolver::extentsOf(Value tensor) {
  if (auto found = known.find(tensor); found != known.end())
    return found->second;
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointAfterValue(tensor);
  Extents extents;
  for (auto [index, extent] :
       llvm::enumerate(cast<ShapedType>(tensor.getType()).getShape())) {
    if (ShapedType::isStatic(extent)) {
      extents.push_back(builder.getIndexAttr(extent));
      continue;
    }
    opaque.push_back(
        tensor::DimOp::create(builder, tensor.getLoc(), tensor, index));
    extents.push_back(opaque.back().getResult());
  }
  return known[tensor] = extents;
}

/// Empty if the op does not say. May use new `tensor.dim` ops on its operands.
Extents ExtentResolver::infer(OpResult result) {
  Operation *op = result.getOwner();
  if (auto styled = dyn_cast<DestinationStyleOpInterface>(op))
    return extentsOf(styled.getTiedOpOperand(result)->get());
  if (isa<tensor::CastOp, tensor::BitcastOp, UnrealizedConversionCastOp>(op) &&
      isa<RankedTensorType>(op->getOperand(0).getType()))
    return extentsOf(op->getOperand(0));
  if (auto scatter = dyn_cast<tensor::ScatterOp>(op))
    return extentsOf(scatter.getDest());
  if (auto reshape = dyn_cast<tensor::ReshapeOp>(op)) {
    Extents extents;
    Location loc = op->getLoc();
    for (int64_t i = 0; i < reshape.getResultType().getRank(); ++i) {
      Value at = arith::ConstantIndexOp::create(builder, loc, i);
      extents.push_back(getValueOrCreateCastToIndexLike(
          builder, loc, builder.getIndexType(),
          builder.createOrFold<tensor::ExtractOp>(loc, reshape.getShape(),
                                                  at)));
    }
    return extents;
  }
  ReifiedRankedShapedTypeDims reified;
  if (failed(reifyResultShapes(builder, op, reified)))
    return {};
  return reified[result.getResultNumber()];
}

void ExtentResolver::resolve(tensor::DimOp dim) {
  auto type = dyn_cast<RankedTensorType>(dim.getSource().getType());
  std::optional<int64_t> index = dim.getConstantIndex();
  if (!type || !index || *index < 0 || *index >= type.getRank())
    return;
  OpFoldResult extent = extentsOf(dim.getSource())[*index];
  if (extent == OpFoldResult(dim.getResult()))
    return;
  OpBuilder before(dim);
  Value value = getValueOrCreateConstantIndexOp(before, dim.getLoc(), extent);
  dim.replaceAllUsesWith(value);
  replaced[dim] = value;
}

/// Resolves the extents that control flow passes on unchanged.
bool ExtentResolver::resolveChoices() {
  bool changed = false;
  DominanceInfo dominance(function);
  for (size_t i = opaque.size(); i-- > 0;) {
    tensor::DimOp dim = opaque[i];
    if (replaced.contains(dim))
      continue;
    SmallVector<Value> choices;
    size_t before = opaque.size();
    for (Value incoming : incomingValues(dim.getSource())) {
      builder.setInsertionPointAfterValue(incoming);
      Value extent = getValueOrCreateConstantIndexOp(
          builder, dim.getLoc(), extentsOf(incoming)[*dim.getConstantIndex()]);
      while (Value next = replaced.lookup(extent))
        extent = next;
      choices.push_back(extent);
    }
    changed |= opaque.size() != before;
    // An extent may have no user yet, and still be a choice of another.
    builder.setInsertionPointAfter(dim);
    Operation *user = UnrealizedConversionCastOp::create(
        builder, dim.getLoc(), dim.getType(), dim.getResult());
    Value sole = soleChoice(dim, choices, dominance);
    user->erase();
    if (!sole)
      continue;
    dim.replaceAllUsesWith(sole);
    replaced[dim] = sole;
    changed = true;
  }
  return changed;
}

void ExtentResolver::run() {
  // Going forward, each operand's extents are known when an op needs them.
  ProgramOrder order(function);
  for (Operation *op : order.ops()) {
    if (auto dim = dyn_cast<tensor::DimOp>(op))
      resolve(dim);
    for (OpResult result : op->getResults()) {
      auto type = dyn_cast<RankedTensorType>(result.getType());
      if (!type || type.hasStaticShape())
        continue;
      for (Value operand : op->getOperands())
        if (isa<RankedTensorType>(operand.getType()))
          extentsOf(operand);
      Operation *previous = op->getPrevNode();
      builder.setInsertionPoint(op);
      Extents extents = infer(result);
      for (Operation *made = op->getPrevNode(); made != previous;
           made = made->getPrevNode())
        if (auto dim = dyn_cast<tensor::DimOp>(made))
          resolve(dim);
      for (auto [extent, stated] : llvm::zip(extents, type.getShape()))
        if (ShapedType::isStatic(stated))
          extent = builder.getIndexAttr(stated);
        else if (Value value = replaced.lookup(dyn_cast<Value>(extent)))
          extent = getAsOpFoldResult(value);
      if (!extents.empty())
        known[result] = extents;
    }
  }
  while (resolveChoices()) {
  }
  for (auto [dim, value] : replaced)
    dim.getDefiningOp()->erase();
}

} // namespace

void resolveExtents(func::FuncOp function) { ExtentResolver(function).run(); }

} // namespace kiln::host
