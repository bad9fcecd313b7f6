#include "tests/compiler/emit/Harness.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/Support/SourceMgr.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

namespace kiln {

CodePiece pieceOf(PieceRole role, std::string symbol, std::string text) {
  auto build = [text](llvm::Module &module, const std::string &name) {
    module.getContext().setDiscardValueNames(false);
    llvm::SMDiagnostic error;
    if (llvm::parseAssemblyInto({text, "piece"}, &module, nullptr, error))
      llvm::report_fatal_error(error.getMessage());
    if (llvm::Function *self = module.getFunction("self"))
      self->setName(name);
  };
  return {.symbol = std::move(symbol),
          .identity = std::move(text),
          .build = build,
          .role = role};
}

void *Emitted::addressOf(const char *symbol) const {
  // The file stays open, since the loader tells libraries apart by their paths.
  int file = memfd_create("object", 0);
  llvm::raw_fd_ostream(file, /*shouldClose=*/false) << artifact;
  void *library =
      dlopen(("/proc/self/fd/" + std::to_string(file)).c_str(), RTLD_NOW);
  if (!library)
    llvm::report_fatal_error(dlerror());
  return dlsym(library, symbol);
}

Emitted EmitHarness::emit(const Program &program) {
  std::vector<Diagnostic> errors;
  std::vector<ResolvedTarget> targets =
      resolveTargets(options, errors).value_or(std::vector<ResolvedTarget>());
  Timeline timeline;
  Workshop workshop = {*this, generators, timeline};
  Constants constants;
  std::deque<Compilation> compilations;
  Emitter emitter(options, targets, /*leanness=*/0, workshop);
  for (auto [index, target] : llvm::enumerate(targets)) {
    compilations.push_back({options, target, constants, 0, program});
    emitter.add(index, program);
  }
  Emitted emitted = {emitter.finish(compilations)};
  emitted.artifact = memory.substr(0, emitted.artifactSize);
  emitted.kernelsCompiled = workshop.kernelsCompiled;
  emitted.kernelsReused = workshop.kernelsReused;
  return emitted;
}

std::span<std::byte> EmitHarness::allocateArtifact(size_t size) {
  memory.assign(size, 0);
  return std::as_writable_bytes(std::span(memory));
}

std::vector<std::optional<std::string>>
EmitHarness::findKernels(std::span<const std::string> keys) {
  std::vector<std::optional<std::string>> entries(keys.size());
  for (auto [key, entry] : llvm::zip(keys, entries))
    if (auto found = kernelCache.find(key); found != kernelCache.end())
      entry = found->second;
  return entries;
}

void EmitHarness::storeKernel(std::string_view key, std::string_view bytes) {
  kernelCache[std::string(key)] = bytes;
}

} // namespace kiln
