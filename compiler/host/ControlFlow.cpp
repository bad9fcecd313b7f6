#include "compiler/host/ControlFlow.h"

#include "mlir/Analysis/TopologicalSortUtils.h"

using namespace mlir;

namespace kiln::host {
namespace {

bool runsOneRegionOnce(Operation *op) {
  return isa<scf::IfOp, scf::IndexSwitchOp, scf::ExecuteRegionOp,
             memref::AllocaScopeOp>(op);
}

SmallVector<Value> incomingToResult(OpResult result) {
  Operation *op = result.getOwner();
  unsigned index = result.getResultNumber();
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return {select.getTrueValue(), select.getFalseValue()};
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return {loop.getInitArgs()[index], loop.getYieldedValues()[index]};
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return {loop.getConditionOp().getArgs()[index]};
  SmallVector<Value> incoming;
  if (runsOneRegionOnce(op))
    for (Region &region : op->getRegions())
      for (Block &block : region)
        if (block.hasNoSuccessors())
          incoming.push_back(block.getTerminator()->getOperand(index));
  return incoming;
}

SmallVector<Value> incomingToArgument(BlockArgument argument) {
  Block *block = argument.getOwner();
  unsigned index = argument.getArgNumber();
  SmallVector<Value> incoming;
  for (BlockOperand &edge : block->getUses())
    incoming.push_back(
        cast<BranchOpInterface>(edge.getOwner())
            .getSuccessorOperands(edge.getOperandNumber())[index]);
  if (auto loop = dyn_cast<scf::ForOp>(block->getParentOp()); loop && index)
    return incomingToResult(loop->getResult(index - 1));
  if (auto loop = dyn_cast<scf::WhileOp>(block->getParentOp())) {
    if (block == loop.getAfterBody())
      return incomingToResult(loop->getResult(index));
    return {loop.getInits()[index], loop.getYieldOp().getOperand(index)};
  }
  return incoming;
}

} // namespace

SmallVector<Value> incomingValues(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value))
    return incomingToArgument(argument);
  return incomingToResult(cast<OpResult>(value));
}

Value soleChoice(Value value, ValueRange choices, DominanceInfo &dominance) {
  Value sole;
  for (Value choice : choices) {
    if (choice == value || choice == sole)
      continue;
    if (sole)
      return {};
    sole = choice;
  }
  auto reaches = [&](Operation *user) {
    return dominance.properlyDominates(sole, user);
  };
  return sole && llvm::all_of(value.getUsers(), reaches) ? sole : Value();
}

bool repeatsRegions(Operation *op) {
  return op->getNumRegions() && !runsOneRegionOnce(op) &&
         !isa<func::FuncOp, vector::MaskOp>(op);
}

void forEachValue(Operation *root, function_ref<void(Value)> visit) {
  root->walk([&](Operation *op) {
    for (Region &region : op->getRegions())
      for (Block &block : region)
        llvm::for_each(block.getArguments(), visit);
    llvm::for_each(op->getResults(), visit);
  });
}

ProgramOrder::ProgramOrder(Operation *function) {
  number(function->getRegion(0));
}

void ProgramOrder::number(Region &region) {
  auto numberBlock = [&](Block &block) {
    for (Operation &op : block) {
      unsigned first = order.size();
      order.push_back(&op);
      for (Region &inner : op.getRegions())
        number(inner);
      spans[&op] = {first, unsigned(order.size() - 1)};
    }
  };
  if (region.empty())
    return;
  if (region.hasOneBlock())
    return numberBlock(region.front());

  SetVector<Block *> blocks = getBlocksSortedByDominance(region);
  for (Block *block : blocks)
    numberBlock(*block);
  SmallVector<Span> &merged = cycles[&region];
  for (Block *block : blocks)
    for (Block *from : block->getPredecessors()) {
      Span cycle = {spanOf(block).first, spanOf(from).last};
      if (cycle.first > cycle.last)
        continue;
      if (merged.empty() || merged.back().last < cycle.first)
        merged.push_back(cycle);
      merged.back().last = std::max(merged.back().last, cycle.last);
    }
}

ProgramOrder::Span ProgramOrder::spanOf(Block *block) const {
  return {spanOf(&block->front()).first, spanOf(&block->back()).last};
}

ProgramOrder::Span ProgramOrder::withCycles(Span span, Region *region) const {
  auto found = cycles.find(region);
  if (found == cycles.end())
    return span;
  for (Span cycle : found->second)
    if (cycle.first <= span.last && span.first <= cycle.last)
      span = {std::min(span.first, cycle.first),
              std::max(span.last, cycle.last)};
  return span;
}

bool ProgramOrder::mayRepeat(Operation *op) const {
  for (; !isa<func::FuncOp>(op); op = op->getParentOp()) {
    Span own = spanOf(op);
    if (repeatsRegions(op->getParentOp()) ||
        withCycles(own, op->getParentRegion()).last != own.last)
      return true;
  }
  return false;
}

} // namespace kiln::host
