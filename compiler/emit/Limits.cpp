#include "compiler/emit/Limits.h"

#include <cmath>

namespace kiln {
namespace {

using Node = CallGraph::Node;

/// Linkers for AArch64 have no large sections, and keep read-only data within
/// the 2 GiB that unwind tables span. This leaves room for the program's rest.
constexpr uint64_t kMostAArch64DataBytes = uint64_t(1920) << 20;

bool isKernel(const Node &node) {
  return node.piece->source.role == PieceRole::Kernel;
}

std::string describe(const Node &node) {
  return llvm::formatv("{0} '{1}'", isKernel(node) ? "kernel" : "function",
                       node.symbol);
}

double ratioOf(uint64_t bytes, uint64_t limit) {
  return double(bytes) / double(std::max<uint64_t>(limit, 1));
}

class LimitChecker {
public:
  LimitChecker(const CallGraph &graph, llvm::ArrayRef<Entry> entries)
      : graph(graph), entries(entries) {}

  std::optional<Excess> checkStack(const StackUse &stack,
                                   uint64_t limit) const {
    if (const Node *node = stack.unbounded())
      return refuseUnbounded(*node);
    const Node *entry = nullptr;
    for (const Node &node : graph.nodes())
      if (node.isGlobal &&
          stack.of(node).bytes > (entry ? stack.of(*entry).bytes : limit))
        entry = &node;
    if (!entry)
      return std::nullopt;

    auto [bytes, largest] = stack.of(*entry);
    // Of the runtime's own functions, the user knows nothing.
    const Node &culprit = locate(*largest).line ? *largest : *entry;
    Diagnostic error = {
        .location = locate(culprit),
        .message = llvm::formatv("{0} needs {1} bytes of stack, and the limit "
                                 "is {2}",
                                 describe(culprit), bytes, limit)};
    error.notes.push_back(note(
        locate(*entry),
        llvm::formatv("its own frame takes {0} bytes, and the rest is for the "
                      "other frames in a call of '{1}'",
                      culprit.routine->frame.bytes, entry->symbol)));
    error.notes.push_back(
        note({}, llvm::formatv("no schedule needs less; raise --stack-limit "
                               "to {0}",
                               bytes)));
    return Excess{ratioOf(bytes, limit), std::move(error)};
  }

  std::optional<Excess> checkCode(uint64_t bytes, uint64_t limit) const {
    if (bytes <= limit)
      return std::nullopt;
    std::vector<const Node *> nodes;
    for (const Node &node : graph.nodes())
      nodes.push_back(&node);
    llvm::sort(nodes, [](const Node *left, const Node *right) {
      return std::tie(right->routine->size, left->symbol) <
             std::tie(left->routine->size, right->symbol);
    });
    constexpr size_t kListed = 5;
    Diagnostic error = {
        .location = {.line = entries.empty() ? 0 : entries.front().line},
        .message = llvm::formatv("the code takes {0} bytes at its smallest, "
                                 "and the limit is {1}",
                                 bytes, limit)};
    for (const Node *node : llvm::ArrayRef(nodes).take_front(kListed))
      error.notes.push_back(note(
          locate(*node), llvm::formatv("{0} takes {1} bytes", describe(*node),
                                       node->routine->size)));
    error.notes.push_back(
        note({}, llvm::formatv("raise --code-size-limit to {0}", bytes)));
    return Excess{ratioOf(bytes, limit), std::move(error)};
  }

private:
  static Diagnostic note(SourceLocation location, std::string message) {
    return {Severity::Note, std::move(location), std::move(message)};
  }

  Excess refuseUnbounded(const Node &node) const {
    bool isDynamic = node.routine->frame.hasDynamicSize;
    return {INFINITY,
            {.location = locate(node),
             .message = describe(node) +
                        (isDynamic ? " has a frame of dynamic size"
                                   : " is recursive") +
                        ", so its stack has no bound"}};
  }

  /// A microkernel has no line of its own, and stands at a kernel that calls
  /// it.
  SourceLocation locate(const Node &node) const {
    const std::vector<uint32_t> &lines = node.piece->source.facts.lines;
    if (!lines.empty())
      return {.line = *llvm::min_element(lines)};
    for (const Entry &entry : entries)
      if (entry.symbol == node.routine->frame.function)
        return {.line = entry.line};
    if (isKernel(node))
      for (const Node &caller : graph.nodes())
        if (llvm::is_contained(caller.calls, &node) &&
            !caller.piece->source.facts.lines.empty())
          return locate(caller);
    return {};
  }

  const CallGraph &graph;
  llvm::ArrayRef<Entry> entries;
};

} // namespace

std::optional<Excess> checkLimits(const CompileOptions &options,
                                  const CallGraph &graph, const StackUse &stack,
                                  const Image &image,
                                  llvm::ArrayRef<Entry> entries) {
  if (image.architecture == Architecture::AArch64 &&
      image.dataBytes > kMostAArch64DataBytes)
    return Excess{INFINITY,
                  {.message = llvm::formatv(
                       "the constants take {0} bytes, and an AArch64 object "
                       "can hold {1}",
                       image.dataBytes, kMostAArch64DataBytes)}};
  LimitChecker checker(graph, entries);
  std::optional<Excess> overStack =
      checker.checkStack(stack, options.stackLimit);
  std::optional<Excess> overCode =
      checker.checkCode(image[SectionKind::Code].bytes.size(),
                        options.codeSizeLimit.value_or(UINT64_MAX));
  return !overStack || (overCode && overCode->ratio > overStack->ratio)
             ? overCode
             : overStack;
}

} // namespace kiln
