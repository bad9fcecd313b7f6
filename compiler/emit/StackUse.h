#ifndef KILN_COMPILER_EMIT_STACKUSE_H
#define KILN_COMPILER_EMIT_STACKUSE_H

#include "compiler/emit/CallGraph.h"

namespace kiln {

/// The most stack that a call of each function can use, outside calls aside.
///
/// A function whose address another takes counts as called from the deepest
/// indirect call under that other one. That is how kernels are launched, and
/// how a task reaches `parallel_for`.
class StackUse {
public:
  struct Use {
    uint64_t bytes = 0;
    /// The function with the largest frame on the deepest chain of calls.
    const CallGraph::Node *largest = nullptr;
  };

  explicit StackUse(const CallGraph &graph);

  Use of(const CallGraph::Node &node) const { return depths.at(&node).deepest; }

  /// A function that is recursive or has a frame of dynamic size, if any. The
  /// figures then bound nothing.
  const CallGraph::Node *unbounded() const { return withoutBound; }

private:
  struct Depths {
    Use deepest;
    /// Down to the deepest indirect call, if there is one.
    std::optional<Use> toIndirect;
    /// Addresses that are taken here or below, and that nothing here calls.
    std::vector<const CallGraph::Node *> uncalled;
    bool isDone = false;
  };

  Depths visit(const CallGraph::Node &node);
  void callIndirectly(Depths &caller);

  llvm::DenseMap<const CallGraph::Node *, Depths> depths;
  const CallGraph::Node *withoutBound = nullptr;
};

} // namespace kiln

#endif // KILN_COMPILER_EMIT_STACKUSE_H
