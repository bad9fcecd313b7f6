#include "compiler/emit/StackUse.h"

namespace kiln {
namespace {

using Use = StackUse::Use;

/// One chain of calls below another.
Use stack(Use above, Use below) {
  auto frameOf = [](Use use) {
    return use.largest ? use.largest->routine->frame.bytes : 0;
  };
  return {above.bytes + below.bytes,
          frameOf(above) > frameOf(below) ? above.largest : below.largest};
}

Use deeper(Use left, Use right) {
  return right.bytes > left.bytes ? right : left;
}

} // namespace

StackUse::StackUse(const CallGraph &graph) {
  for (const CallGraph::Node &node : graph.nodes())
    visit(node);
}

StackUse::Depths StackUse::visit(const CallGraph::Node &node) {
  const Frame &frame = node.routine->frame;
  auto [known, isNew] = depths.try_emplace(&node);
  if (frame.hasDynamicSize || (!isNew && !known->second.isDone))
    withoutBound = &node;
  if (!isNew)
    return known->second;

  Depths result = {.uncalled = node.takes, .isDone = true};
  if (frame.callsIndirectly)
    result.toIndirect = Use();
  for (const CallGraph::Node *callee : node.calls) {
    Depths below = visit(*callee);
    result.deepest = deeper(result.deepest, below.deepest);
    if (below.toIndirect)
      result.toIndirect =
          deeper(*below.toIndirect, result.toIndirect.value_or(Use()));
    llvm::append_range(result.uncalled, below.uncalled);
  }
  if (result.toIndirect)
    callIndirectly(result);

  Use own = {frame.bytes, &node};
  result.deepest = stack(own, result.deepest);
  if (result.toIndirect)
    result.toIndirect = stack(own, *result.toIndirect);
  return depths[&node] = result;
}

void StackUse::callIndirectly(Depths &caller) {
  // Those that call indirectly themselves may all call one another, in any
  // order, so each function is counted below all the others.
  llvm::SetVector<const CallGraph::Node *> callees(caller.uncalled.begin(),
                                                   caller.uncalled.end());
  caller.uncalled.clear();
  Use chain = *caller.toIndirect;
  std::vector<Depths> below;
  for (size_t i = 0; i < callees.size(); ++i) {
    const Depths &callee = below.emplace_back(visit(*callees[i]));
    chain = stack(chain, callee.toIndirect.value_or(Use()));
    callees.insert_range(callee.uncalled);
  }
  for (const Depths &callee : below) {
    Use use = stack(chain, callee.deepest);
    use.bytes -= callee.toIndirect.value_or(Use()).bytes;
    caller.deepest = deeper(caller.deepest, use);
  }
  caller.toIndirect = chain;
}

} // namespace kiln
