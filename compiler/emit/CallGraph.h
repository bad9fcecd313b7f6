#ifndef KILN_COMPILER_EMIT_CALLGRAPH_H
#define KILN_COMPILER_EMIT_CALLGRAPH_H

#include "compiler/emit/Variant.h"

namespace kiln {

/// The functions of an object, under their final symbols, and who calls whom.
/// It points into the variants.
class CallGraph {
public:
  struct Node {
    std::string symbol;
    const Variant *variant = nullptr;
    const CompiledPiece *piece = nullptr;
    const Routine *routine = nullptr;
    bool isGlobal = false;
    std::vector<const Node *> calls;
    /// The functions whose address it takes.
    std::vector<const Node *> takes;
    std::vector<std::string> outsideCalls;
  };

  explicit CallGraph(const std::deque<Variant> &variants);

  /// The function that the code of `variant` means by `name`, or null if that
  /// is data or outside the object.
  const Node *find(const Variant &variant, llvm::StringRef name) const;

  /// In the object's order, so that the functions of a piece are adjacent.
  const std::deque<Node> &nodes() const { return all; }

private:
  void connect(Node &node, const llvm::StringMap<const Node *> &local) const;

  std::deque<Node> all;
  llvm::StringMap<const Node *> shared;
};

} // namespace kiln

#endif // KILN_COMPILER_EMIT_CALLGRAPH_H
