#include "compiler/emit/Report.h"

#include "llvm/Support/JSON.h"

namespace kiln {
namespace {

/// Names and messages come from the module, and may be any bytes.
std::string text(llvm::StringRef bytes) {
  return llvm::json::isUTF8(bytes) ? bytes.str() : llvm::json::fixUTF8(bytes);
}

/// What the machine code says of a kernel.
struct Measures {
  uint64_t stackBytes = 0;
  uint64_t codeBytes = 0;
  std::set<std::string> calls;
};

class ReportWriter {
public:
  ReportWriter(llvm::raw_ostream &out, const LinkedObject *object)
      : json(out, /*IndentSize=*/1), object(object) {}

  void write(const Compilation &first, llvm::ArrayRef<ResolvedTarget> targets) {
    const Program &program = first.program;
    json.object([&] {
      json.attribute("version", 1);
      objects("targets", targets, [&](const ResolvedTarget &target) {
        json.attribute("cpu", target.name);
        json.attribute("triple", text(target.triple));
        json.attribute("features", target.changes);
        json.attribute("vector_bits", target.vectorBytes * 8);
      });
      json.attribute("prefix", text(first.options.prefix));
      writeTotals();
      json.attribute("leanness", first.leanness);
      objects("entries", program.entries,
              [&](const Entry &entry) { writeEntry(entry); });
      json.attributeArray("kernels", [&] {
        if (object)
          return writeLinkedKernels();
        for (const CodePiece &piece : program.code)
          writeKernel(piece, targets.front().name, {});
      });
      objects("remarks", program.remarks, [&](const Remark &remark) {
        json.attribute("kind", remark.kind);
        json.attribute("line", remark.line);
        json.attribute("message", text(remark.message));
      });
    });
  }

private:
  template <typename Range, typename Fields>
  void objects(llvm::StringRef key, const Range &range, Fields fields) {
    json.attributeArray(key, [&] {
      for (const auto &element : range)
        json.object([&] { fields(element); });
    });
  }

  void names(llvm::StringRef key, const auto &range) {
    json.attribute(key, llvm::json::Array(llvm::map_range(range, text)));
  }

  void writeTotals() {
    const CodeFacts none;
    const CodeFacts &facts = object ? object->facts : none;
    uint64_t stackBytes = 0;
    for (const auto &[symbol, bytes] : facts.stackBytes)
      stackBytes = std::max(stackBytes, bytes);
    json.attribute("stack_bytes", stackBytes);
    json.attribute("code_bytes",
                   object ? object->image[SectionKind::Code].bytes.size() : 0);
    json.attribute("data_bytes", object ? object->image.dataBytes : 0);
    names("outside_calls", facts.outsideCalls);
  }

  void writeParameters(llvm::StringRef key,
                       const std::vector<Parameter> &parameters) {
    objects(key, parameters, [&](const Parameter &parameter) {
      constexpr const char *kKinds[] = {"tensor", "memref", "scalar"};
      json.attribute("kind", kKinds[size_t(parameter.kind)]);
      json.attribute("element", parameter.element);
      json.attributeArray("shape", [&] {
        for (int64_t extent : parameter.shape)
          json.value(extent < 0 ? std::nullopt : std::optional(extent));
      });
    });
  }

  /// The symbol of the kernel that stands for all that equal it.
  std::string sharedSymbol(const std::string &kernel) const {
    const CompiledPiece *piece =
        object ? object->graph.nodes().front().variant->find(kernel) : nullptr;
    return piece ? piece->source.symbol : kernel;
  }

  void writeEntry(const Entry &entry) {
    json.attribute("name", text(entry.name));
    json.attribute("symbol", entry.symbol);
    writeParameters("arguments", entry.arguments);
    writeParameters("results", entry.results);
    json.attribute("stack_bytes",
                   object ? object->facts.stackBytes.at(entry.symbol) : 0);
    json.attribute("workspace_bytes", entry.workspaceBytes);
    objects("buffers", entry.buffers, [&](const WorkspaceBuffer &buffer) {
      json.attribute("offset", buffer.offset);
      json.attribute("bytes", buffer.bytes);
      json.attribute("first", buffer.first);
      json.attribute("last", buffer.last);
      json.attribute("line", buffer.line);
    });
    objects("steps", entry.steps, [&](const Step &step) {
      json.attribute("kernel", sharedSymbol(step.kernel));
      json.attribute("line", step.line);
      json.attribute("after", step.after);
    });
  }

  void writeLinkedKernels() {
    const std::deque<CallGraph::Node> &nodes = object->graph.nodes();
    for (auto node = nodes.begin(); node != nodes.end();) {
      const CallGraph::Node &first = *node;
      Measures measures;
      for (; node != nodes.end() && node->piece == first.piece; ++node) {
        measures.stackBytes =
            std::max(measures.stackBytes, object->stack.of(*node).bytes);
        measures.codeBytes += node->routine->size;
        for (const CallGraph::Node *callee : node->calls)
          if (callee->piece != first.piece)
            measures.calls.insert(callee->piece->source.symbol);
        measures.calls.insert(node->outsideCalls.begin(),
                              node->outsideCalls.end());
      }
      writeKernel(first.piece->source, first.variant->target.name, measures);
    }
  }

  void writeKernel(const CodePiece &piece, const std::string &cpu,
                   const Measures &measures) {
    if (piece.role != PieceRole::Kernel)
      return;
    const KernelFacts &facts = piece.facts;
    json.object([&] {
      json.attribute("symbol", piece.symbol);
      json.attribute("cpu", cpu);
      json.attribute("family", facts.family);
      json.attribute("lines", llvm::json::Array(std::set(facts.lines.begin(),
                                                         facts.lines.end())));
      json.attribute("tile_sizes", facts.tileSizes);
      json.attribute("vector_lanes", facts.vectorLanes);
      json.attribute("flops", facts.flops);
      json.attribute("bytes", facts.bytes);
      json.attribute("stack_bytes", measures.stackBytes);
      json.attribute("code_bytes", measures.codeBytes);
      names("calls", measures.calls);
      json.attribute("description", text(facts.description));
    });
  }

  llvm::json::OStream json;
  const LinkedObject *object;
};

} // namespace

std::string writeReport(const Compilation &first,
                        llvm::ArrayRef<ResolvedTarget> targets,
                        const LinkedObject *object) {
  std::string report;
  llvm::raw_string_ostream out(report);
  ReportWriter(out, object).write(first, targets);
  return report + "\n";
}

} // namespace kiln
