#include "compiler/emit/Emitter.h"

#include "compiler/emit/Artifact.h"
#include "compiler/emit/Dispatch.h"
#include "compiler/emit/Linker.h"
#include "compiler/emit/Listing.h"
#include "compiler/emit/Report.h"

namespace kiln {
namespace {

/// From this leanness on, LLVM too prefers short code, and aligns no loop.
constexpr unsigned kSmallCodeLeanness = 2;

/// Less data than this is written last, once the file's size is known.
constexpr uint64_t kEarlyDataBytes = 256 << 10;

/// A generous guess at all of a file but its data. Untouched pages cost
/// nothing.
uint64_t guessTailBytes(const std::deque<Compilation> &compilations) {
  uint64_t bytes = 256 << 10;
  for (const Compilation &compilation : compilations)
    bytes += compilation.program.code.size() * (32 << 10) +
             compilation.program.data.size() * 512;
  return bytes;
}

} // namespace

Emitter::Emitter(const CompileOptions &options,
                 llvm::ArrayRef<ResolvedTarget> targets, unsigned leanness,
                 Workshop &workshop)
    : options(options), targets(targets), workshop(workshop) {
  bool small = options.codeSizeLimit && leanness >= kSmallCodeLeanness;
  for (const ResolvedTarget &target : targets)
    variants.emplace_back(target, targets.size() > 1 ? suffixOf(target) : "",
                          small);
  variants.emplace_back(baselineOf(targets.front()), "", small);
  baselineCode = {makeCpuCheck(options.prefix + "cpu_supported", targets)};
  if (!options.stopAfter)
    variants.back().add(baselineCode, workshop, jobs);
}

void Emitter::add(size_t target, const Program &program) {
  if (!options.stopAfter)
    variants[target].add(program.code, workshop, jobs);
}

void Emitter::close(Variant &variant) {
  do
    jobs.finish();
  while (!variant.close(workshop, jobs));
}

CodeFacts Emitter::factsOf(const CallGraph &graph, const StackUse &stack,
                           const Image &image) const {
  CodeFacts facts = {.cpuCheckSymbol = baselineCode.front().symbol};
  for (const ResolvedTarget &target : targets)
    facts.targets.push_back(target.changes.empty()
                                ? target.name
                                : target.name + " (" + target.changes + ")");
  for (const CallGraph::Node &node : graph.nodes())
    if (node.isGlobal)
      facts.stackBytes[node.symbol] = stack.of(node).bytes;
  for (const Image::Symbol &symbol : image.symbols)
    if (!symbol.section)
      facts.outsideCalls.push_back(symbol.name);
  llvm::sort(facts.outsideCalls);
  return facts;
}

Emission Emitter::finish(const std::deque<Compilation> &compilations) {
  const Compilation &first = compilations.front();
  bool isElf = options.emit == EmitKind::Object ||
               options.emit == EmitKind::SharedObject;
  DataLayout data;
  for (const Compilation &compilation : compilations)
    for (const DataPiece &piece : compilation.program.data)
      data.add(piece);
  ElfArtifact artifact(data, workshop, jobs);
  if (isElf && data.size() >= kEarlyDataBytes)
    artifact.start(guessTailBytes(compilations));

  for (Variant &variant : llvm::drop_end(variants))
    close(variant);
  if (targets.size() > 1) {
    baselineCode.push_back(
        makeDispatch(variants.front(), first.program.entries, targets));
    variants.back().add(baselineCode, workshop, jobs);
  }
  close(variants.back());

  Timeline::Scope span(workshop.timeline, "link", 1);
  CallGraph graph(variants);
  StackUse stack(graph);
  Image image = link(graph, data, first.target.architecture);
  if (std::optional<Excess> excess =
          checkLimits(options, graph, stack, image, first.program.entries))
    return {.excess = std::move(excess)};

  Emission result = {.facts = factsOf(graph, stack, image)};
  LinkedObject object = {graph, stack, image, result.facts};
  result.report = writeReport(first, targets, &object);
  if (isElf)
    result.artifactSize = artifact.finish(options.emit == EmitKind::Object
                                              ? writeRelocatableObject(image)
                                              : writeSharedObject(image));
  else if (options.emit != EmitKind::Mlir)
    result.artifactSize =
        writeTextArtifact(listCode(variants, options.emit, workshop.generators),
                          workshop.environment);
  return result;
}

} // namespace kiln
