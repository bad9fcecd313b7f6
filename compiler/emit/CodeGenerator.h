#ifndef KILN_COMPILER_EMIT_CODEGENERATOR_H
#define KILN_COMPILER_EMIT_CODEGENERATOR_H

#include "compiler/base/Program.h"
#include "compiler/base/Target.h"

#include <list>
#include <memory>
#include <mutex>

namespace llvm {
class LLVMContext;
class TargetMachine;
} // namespace llvm

namespace kiln {

/// LLVM's back end for one target, with its passes built once and then reused.
/// Its output never depends on what it compiled before. Not thread-safe.
class CodeGenerator {
public:
  explicit CodeGenerator(const Target &target);
  ~CodeGenerator();

  bool isFor(const Target &other) const;

  /// The piece's IR after its clean-up, in which its function is `name`. With
  /// `small`, LLVM will prefer short code to fast code.
  std::unique_ptr<llvm::Module> build(const CodePiece &piece,
                                      const std::string &name, bool small,
                                      llvm::LLVMContext &context) const;

  /// Returns machine code for `unpackMachineCode`. Changes the module.
  std::string compile(llvm::Module &module);
  /// The same code, as text.
  std::string printAssembly(llvm::Module &module) const;

private:
  struct Passes;

  void cleanUp(llvm::Module &module, Cleanup cleanup) const;

  Target target;
  std::unique_ptr<llvm::TargetMachine> machine;
  std::unique_ptr<Passes> warm;
};

/// Keeps the most recently used code generators warm. Thread-safe.
class CodeGenerators {
public:
  /// Calls `use` with a generator that no other thread has.
  void with(const Target &target,
            const std::function<void(CodeGenerator &)> &use);

private:
  std::mutex mutex;
  std::list<CodeGenerator> idle;
};

} // namespace kiln

#endif // KILN_COMPILER_EMIT_CODEGENERATOR_H
