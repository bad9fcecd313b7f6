#ifndef KILN_COMPILER_EMIT_EMITTER_H
#define KILN_COMPILER_EMIT_EMITTER_H

#include "compiler/base/Compilation.h"
#include "compiler/emit/Limits.h"
#include "compiler/emit/Variant.h"

namespace kiln {

/// What the emit phase made: an excess, or else all the rest.
struct Emission {
  std::optional<Excess> excess;
  CodeFacts facts;
  std::string report;
  uint64_t artifactSize = 0;
};

/// The emit phase of one attempt: compiles the pieces of a program for each
/// target, links them, checks the limits and writes the artifact.
///
/// Pieces compile in the background from the moment that it has them, so all
/// that they point to must outlive it, as must the constructor's arguments.
class Emitter {
public:
  Emitter(const CompileOptions &options, llvm::ArrayRef<ResolvedTarget> targets,
          unsigned leanness, Workshop &workshop);

  /// Takes the pieces that `program` has gained, for the target of this index.
  void add(size_t target, const Program &program);

  /// Takes the complete compilation for each target, and writes any artifact
  /// but MLIR.
  Emission finish(const std::deque<Compilation> &compilations);

private:
  void close(Variant &variant);
  CodeFacts factsOf(const CallGraph &graph, const StackUse &stack,
                    const Image &image) const;

  const CompileOptions &options;
  llvm::ArrayRef<ResolvedTarget> targets;
  Workshop &workshop;
  /// One for each target, and last one for the baseline.
  std::deque<Variant> variants;
  std::vector<CodePiece> baselineCode;
  JobQueue jobs;
};

} // namespace kiln

#endif // KILN_COMPILER_EMIT_EMITTER_H
