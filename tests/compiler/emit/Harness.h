#ifndef KILN_TESTS_COMPILER_EMIT_HARNESS_H
#define KILN_TESTS_COMPILER_EMIT_HARNESS_H

#include "compiler/emit/Emitter.h"

namespace kiln {

/// A piece made of LLVM IR as text. A kernel calls itself `@self`.
CodePiece pieceOf(PieceRole role, std::string symbol, std::string text);

/// What one run of the emit phase made.
struct Emitted : Emission {
  /// Loads the artifact, a shared object, and finds a function in it.
  template <typename Function> Function *load(const char *symbol) const {
    return reinterpret_cast<Function *>(addressOf(symbol));
  }
  void *addressOf(const char *symbol) const;

  std::string artifact;
  uint32_t kernelsCompiled = 0;
  uint32_t kernelsReused = 0;
};

/// Runs the emit phase alone, with its generators warm from run to run.
class EmitHarness : private Environment {
public:
  Emitted emit(const Program &program);

  CompileOptions options = {.emit = EmitKind::SharedObject};
  unsigned threadCount = 1;
  std::map<std::string, std::string, std::less<>> kernelCache;

private:
  std::span<std::byte> allocateArtifact(size_t size) override;
  std::vector<std::optional<std::string>>
  findKernels(std::span<const std::string> keys) override;
  void storeKernel(std::string_view key, std::string_view bytes) override;
  unsigned threads() override { return threadCount; }

  CodeGenerators generators;
  std::string memory;
};

} // namespace kiln

#endif // KILN_TESTS_COMPILER_EMIT_HARNESS_H
