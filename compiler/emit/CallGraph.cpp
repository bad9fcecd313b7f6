#include "compiler/emit/CallGraph.h"

namespace kiln {

CallGraph::CallGraph(const std::deque<Variant> &variants) {
  llvm::DenseMap<const CompiledPiece *, llvm::StringMap<const Node *>> local;
  for (const Variant &variant : variants) {
    for (const CompiledPiece *piece : variant.pieces()) {
      for (const Routine &routine : piece->code.routines) {
        const std::string &name = routine.frame.function;
        Node &node = all.emplace_back(Node{
            (name == kPieceName ? piece->source.symbol : name) + variant.suffix,
            &variant, piece, &routine,
            routine.scope == Routine::Scope::Exported &&
                variant.suffix.empty()});
        local[piece][name] = &node;
        if (routine.scope != Routine::Scope::Piece)
          shared[node.symbol] = &node;
      }
    }
  }
  for (Node &node : all)
    connect(node, local[node.piece]);
}

void CallGraph::connect(Node &node,
                        const llvm::StringMap<const Node *> &local) const {
  auto resolve = [&](const std::vector<std::string> &names,
                     std::vector<const Node *> &into) {
    for (const std::string &name : names) {
      const Node *found = local.lookup(name);
      if (!found)
        found = find(*node.variant, name);
      if (found)
        into.push_back(found);
      else
        node.outsideCalls.push_back(name);
    }
  };
  resolve(node.routine->frame.calls, node.calls);
  resolve(node.routine->frame.takes, node.takes);
}

const CallGraph::Node *CallGraph::find(const Variant &variant,
                                       llvm::StringRef name) const {
  const CompiledPiece *piece = variant.find(name);
  return shared.lookup((piece ? piece->source.symbol : name.str()) +
                       variant.suffix);
}

} // namespace kiln
