#include "compiler/host/Lifetimes.h"

#include "compiler/host/Buffers.h"

using namespace mlir;

namespace kiln::host {
namespace {

using Span = ProgramOrder::Span;

SmallVector<Value> sourcesOf(Value buffer) {
  if (Value source = viewedBy(buffer))
    return {source};
  return incomingValues(buffer);
}

Span join(Span left, Span right) {
  return {std::min(left.first, right.first), std::max(left.last, right.last)};
}

/// Calls `reach(source, origin)` once for each buffer, with the first of
/// `buffers` that it flows into, or is.
void spreadToSources(ArrayRef<Value> buffers,
                     function_ref<void(Value, Value)> reach) {
  DenseSet<Value> seen;
  for (Value origin : buffers) {
    SmallVector<Value> pending = {origin};
    while (!pending.empty()) {
      Value buffer = pending.pop_back_val();
      if (!seen.insert(buffer).second)
        continue;
      reach(buffer, origin);
      pending.append(sourcesOf(buffer));
    }
  }
}

} // namespace

Lifetimes::Lifetimes(Operation *function, const ProgramOrder &order)
    : function(function), order(order), dominance(function) {
  SmallVector<Value> buffers;
  forEachValue(function, [&](Value value) {
    if (!isa<MemRefType>(value.getType()))
      return;
    buffers.push_back(value);
    spans[value] = ownSpan(value);
    for (Value source : sourcesOf(value))
      aliases[source].push_back(value);
  });
  llvm::sort(buffers, [&](Value left, Value right) {
    return spans[left].last > spans[right].last;
  });
  spreadToSources(buffers, [&](Value source, Value origin) {
    spans[source].last = spans[origin].last;
  });
  // Only a choice that a loop carries back can start before its source.
  llvm::sort(buffers, [&](Value left, Value right) {
    return spans[left].first < spans[right].first;
  });
  spreadToSources(buffers, [&](Value source, Value origin) {
    spans[source].first = spans[origin].first;
  });
}

Span Lifetimes::ownSpan(Value buffer) const {
  Block *home = buffer.getParentBlock();
  Region *region = home->getParent();
  Span span;
  if (Operation *op = buffer.getDefiningOp())
    span = {order.spanOf(op).last, order.spanOf(op).last};
  else if (home->isEntryBlock() && home->getParentOp() != function)
    span = order.spanOf(home->getParentOp());
  else
    span = order.withCycles(order.spanOf(home), region);

  for (Operation *user : buffer.getUsers()) {
    // An address may reach an external function as a number.
    if (isa<memref::ExtractAlignedPointerAsIndexOp>(user))
      return {0, unsigned(order.ops().size())};
    Operation *ancestor = region->findAncestorOpInRegion(*user);
    Span use = order.spanOf(ancestor);
    span = join(span, ancestor->getBlock() == home
                          ? use
                          : order.withCycles(use, region));
  }
  return span;
}

SmallVector<Value> Lifetimes::survivors(Operation *allocation) const {
  if (!order.mayRepeat(allocation))
    return {};
  // A survivor reaches the allocation from within the outermost loop.
  Region *body = &function->getRegion(0);
  Span loop = order.withCycles(
      order.spanOf(body->findAncestorOpInRegion(*allocation)), body);
  SetVector<Value> reached;
  reached.insert(allocation->getResult(0));
  SmallVector<Value> found;
  for (size_t next = 0; next < reached.size(); ++next) {
    Value buffer = reached[next];
    if (isa<BlockArgument>(buffer) &&
        dominance.properlyDominates(buffer, allocation))
      found.push_back(buffer);
    if (of(buffer).first <= loop.last)
      reached.insert_range(aliases.lookup(buffer));
  }
  return found;
}

} // namespace kiln::host
