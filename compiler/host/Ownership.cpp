#include "compiler/host/Ownership.h"

#include "compiler/dialect/KilnOps.h"
#include "compiler/host/Buffers.h"

using namespace mlir;

namespace kiln::host {
bool isTensorReshape(Operation *op) {
  if (isa<UnrealizedConversionCastOp>(op))
    return op->getNumOperands() == 1 && op->getNumResults() == 1 &&
           isa<TensorType>(op->getOperand(0).getType()) &&
           isa<TensorType>(op->getResult(0).getType());
  return isa<tensor::BitcastOp, tensor::CastOp, tensor::CollapseShapeOp,
             tensor::ExpandShapeOp, tensor::ReshapeOp>(op);
}

bool mayWriteMemory(Operation *op) {
  auto isMemref = [](Type type) { return isa<MemRefType>(type); };
  return isa<func::CallOp>(op) ||
         (llvm::any_of(op->getOperandTypes(), isMemref) &&
          hasEffect<MemoryEffects::Write>(op));
}

Ownership::Ownership(const ProgramOrder &order) : order(order) {
  for (auto [position, op] : llvm::enumerate(order.ops())) {
    if (mayWriteMemory(op))
      writes.push_back(position);
    if (isa<tensor::DimOp>(op))
      continue;
    OperandRange operands = op->getOperands();
    if (isTensorReshape(op)) {
      Value owner = ownerOf(operands[0]);
      owners[op->getResult(0)] = owner;
      operands = operands.drop_front();
    }
    for (Value operand : operands)
      if (isa<TensorType>(operand.getType()))
        reads[ownerOf(operand)].push_back(position);
  }
}

Value Ownership::ownerOf(Value tensor) const {
  return owners.lookup_or(tensor, tensor);
}

bool Ownership::borrowsMemref(Operation *op) const {
  auto read = dyn_cast<bufferization::ToTensorOp>(op);
  if (!read || !isDense(read.getBuffer()))
    return false;
  auto found = reads.find(read);
  if (found == reads.end())
    return true;
  Region *region = op->getParentRegion();
  Operation *last =
      region->findAncestorOpInRegion(*order.ops()[found->second.back()]);
  ProgramOrder::Span life = order.withCycles(
      {order.spanOf(op).first, order.spanOf(last).last}, region);
  return llvm::lower_bound(writes, life.first) ==
         llvm::upper_bound(writes, life.last);
}

bool Ownership::isBorrowed(Value owner) const {
  if (Operation *op = owner.getDefiningOp())
    return isa<arith::ConstantOp, DataOp>(op) || borrowsMemref(op);
  Block *block = owner.getParentBlock();
  return block->isEntryBlock() && isa<func::FuncOp>(block->getParentOp());
}

bool Ownership::isUndefined(Value tensor) const {
  return ownerOf(tensor).getDefiningOp<tensor::EmptyOp>();
}

bool Ownership::isLiveOut(Value owner, Block *block) {
  Region *region = block->getParent();
  if (region->hasOneBlock())
    return false;
  auto [entry, isNew] = liveOut.try_emplace(owner);
  DenseSet<Block *> &blocks = entry->second;
  SmallVector<Block *> pending;
  if (isNew)
    for (unsigned position : reads[owner])
      pending.push_back(region->findAncestorBlockInRegion(
          *order.ops()[position]->getBlock()));
  while (!pending.empty()) {
    Block *reader = pending.pop_back_val();
    if (reader != owner.getParentBlock())
      for (Block *before : reader->getPredecessors())
        if (blocks.insert(before).second)
          pending.push_back(before);
  }
  return blocks.contains(block);
}

bool Ownership::isLastUse(OpOperand &use) {
  Value owner = ownerOf(use.get());
  if (isBorrowed(owner))
    return false;
  ArrayRef<unsigned> positions = reads[owner];
  Operation *op = use.getOwner();
  unsigned from = order.spanOf(op).first;
  for (int allowed = 1;; allowed = 0) {
    Block *block = op->getBlock();
    unsigned to = order.spanOf(block->getTerminator()).last;
    if (llvm::upper_bound(positions, to) - llvm::lower_bound(positions, from) >
        allowed)
      return false;
    if (block->getParent() == owner.getParentRegion())
      return !isLiveOut(owner, block);
    // The reads in the other branches of a parent do not run after this one.
    op = block->getParentOp();
    if (repeatsRegions(op) || !block->getParent()->hasOneBlock())
      return false;
    from = order.spanOf(op).last + 1;
  }
}

} // namespace kiln::host
