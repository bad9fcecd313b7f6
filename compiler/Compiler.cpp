#include "compiler/Compiler.h"

#include "compiler/Pipeline.h"
#include "compiler/import/Import.h"

#include "llvm/ADT/StringExtras.h"

namespace kiln {
namespace {

bool checkPrefix(llvm::StringRef prefix, std::vector<Diagnostic> &errors) {
  auto isLetter = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  if (prefix.empty() ||
      (llvm::all_of(prefix, isLetter) && !llvm::isDigit(prefix.front())))
    return true;
  errors.push_back(
      {.message = llvm::formatv(
           "prefix '{0}' is not the start of a C identifier", prefix)});
  return false;
}

} // namespace

std::vector<CpuInfo> knownCpus() {
  std::vector<CpuInfo> cpus;
  for (const ResolvedTarget &target : knownTargets())
    cpus.push_back({target.name, target.triple, target.vectorBytes * 8});
  return cpus;
}

struct Compiler::State {
  State() {
    mlir::DialectRegistry registry;
    registerDialects(registry);
    context.appendDialectRegistry(registry);
  }

  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  CodeGenerators generators;
};

Compiler::Compiler() : state(std::make_unique<State>()) {}

Compiler::~Compiler() = default;

CompileResult Compiler::compile(const Source &module,
                                const CompileOptions &options,
                                Environment &environment) {
  CompileResult result;
  Timeline timeline;
  std::optional<std::vector<ResolvedTarget>> targets =
      resolveTargets(options, result.diagnostics);
  if (!targets || !checkPrefix(options.prefix, result.diagnostics)) {
    result.outcome = Outcome::BadOptions;
    return result;
  }
  Workshop workshop = {environment, state->generators, timeline};
  if (runPipeline(module, options, *targets, state->context, workshop, result))
    result.outcome = Outcome::Compiled;
  forgetResources(state->context);
  result.times = timeline.take();
  result.kernelsCompiled = workshop.kernelsCompiled;
  result.kernelsReused = workshop.kernelsReused;
  return result;
}

} // namespace kiln
