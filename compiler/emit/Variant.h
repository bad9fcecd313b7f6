#ifndef KILN_COMPILER_EMIT_VARIANT_H
#define KILN_COMPILER_EMIT_VARIANT_H

#include "compiler/base/Environment.h"
#include "compiler/emit/CodeGenerator.h"
#include "compiler/emit/JobQueue.h"
#include "compiler/emit/MachineCode.h"
#include "compiler/emit/Targets.h"
#include "compiler/emit/Timeline.h"

#include "llvm/ADT/StringMap.h"

#include <deque>

namespace kiln {

/// What the phases of one compile share with the process around them.
struct Workshop {
  Environment &environment;
  CodeGenerators &generators;
  Timeline &timeline;
  uint32_t kernelsCompiled = 0;
  uint32_t kernelsReused = 0;
};

/// A piece and its machine code, which all pieces equal to it share.
struct CompiledPiece {
  /// The first of the equal pieces, with the lines of them all.
  CodePiece source;
  MachineCode code;
  /// The kernel cache's key, if the piece has an identity.
  std::string key;
  /// What to store under the key, once the piece has been compiled afresh.
  std::string entry;
  bool isReached = false;
};

/// All the code for one target. It compiles pieces on a `JobQueue`, which must
/// finish or be destroyed before the variant is.
class Variant {
public:
  /// `suffix` ends its symbols in the object, and then none of them is global.
  Variant(ResolvedTarget target, std::string suffix, bool small)
      : target(std::move(target)), suffix(std::move(suffix)), small(small) {}

  /// Starts compiling those of `program` that it has not seen, apart from
  /// runtime pieces. A later call must pass the same pieces first.
  void add(llvm::ArrayRef<CodePiece> program, Workshop &workshop,
           JobQueue &jobs);

  /// With all jobs finished, finds the pieces that the host code reaches.
  /// Returns false if it had to start more jobs, and must be called again.
  bool close(Workshop &workshop, JobQueue &jobs);

  /// The pieces that go into the object, in order, once it is closed.
  std::vector<const CompiledPiece *> pieces() const;

  /// The piece that stands for `symbol`, or null.
  const CompiledPiece *find(llvm::StringRef symbol) const {
    return bySymbol.lookup(symbol);
  }

  const ResolvedTarget target;
  const std::string suffix;
  const bool small;

private:
  /// Returns null if the piece equals an earlier one.
  CompiledPiece *admit(const CodePiece &piece);
  void start(llvm::ArrayRef<CompiledPiece *> fresh, Workshop &workshop,
             JobQueue &jobs);
  void enqueue(CompiledPiece &piece, Workshop &workshop, JobQueue &jobs) const;

  std::deque<CompiledPiece> compiled;
  llvm::StringMap<CompiledPiece *> bySymbol;
  llvm::StringMap<CompiledPiece *> byKey;
  llvm::StringMap<CodePiece> runtime;
  size_t seen = 0;
};

} // namespace kiln

#endif // KILN_COMPILER_EMIT_VARIANT_H
