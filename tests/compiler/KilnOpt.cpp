// kiln-opt runs passes on a module and prints the result, for the lit tests. It
// reads its input as the service does.

#include "compiler/base/Compilation.h"
#include "compiler/graph/Graph.h"
#include "compiler/host/Host.h"
#include "compiler/host/Passes.h"
#include "compiler/import/DiagnosticCollector.h"
#include "compiler/import/Import.h"
#include "compiler/import/Passes.h"

#include "mlir/IR/AsmState.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace kiln;
namespace cl = llvm::cl;

namespace {

struct Flags {
  cl::opt<std::string> input{cl::Positional, cl::init("-")};
  cl::opt<bool> split{"split-input-file", cl::desc("Cut at each '// -----'")};
  cl::opt<bool> verify{"verify-diagnostics", cl::desc("Match 'expected-...'")};
  cl::opt<bool> zeroFillElided{"zero-fill-elided"};
  cl::opt<bool> noOptimize{"O0"};
  cl::opt<bool> noDataTiling{"no-data-tiling"};
  cl::opt<bool> noMicrokernels{"no-microkernels"};
  cl::opt<bool> strictFp{"strict-fp"};
  cl::opt<uint64_t> stackLimit{"stack-limit",
                               cl::init(CompileOptions().stackLimit)};
  cl::opt<std::string> cpu{"cpu", cl::init("x86-64")};
  cl::opt<unsigned> leanness{"leanness"};
  PassPipelineCLParser passes{"", "Passes to run"};

  CompileOptions options() const {
    return {.cpus = {cpu},
            .stackLimit = stackLimit,
            .zeroFillElided = zeroFillElided,
            .dataTiling = !noDataTiling,
            .microkernels = !noMicrokernels,
            .optimize = !noOptimize,
            .strictFp = strictFp};
  }
};

/// `compilation` is set whenever a pipeline is built.
void registerPasses(std::optional<Compilation> &compilation) {
  using AddPasses = void (*)(OpPassManager &, Compilation &);
  auto add = [&](StringRef flag, StringRef summary, AddPasses addPasses) {
    PassPipelineRegistration<>(flag, summary,
                               [&compilation, addPasses](OpPassManager &pm) {
                                 addPasses(pm, *compilation);
                               });
  };
  registerCanonicalizerPass();
  registerCSEPass();
  registerImportPasses();
  add("kiln-import", "The import phase",
      [](OpPassManager &pm, Compilation &) { addImportPasses(pm); });
  add("kiln-graph", "The graph phase", addGraphPasses);
  add("kiln-check-extents", "Asserts what ops require of their extents",
      [](OpPassManager &pm, Compilation &) { addExtentPasses(pm); });
  add("kiln-host", "The host phase", addHostPasses);
  for (StringRef name : host::passNames())
    PassPipelineRegistration<>(("kiln-" + name).str(), "See host/Passes.h",
                               [&compilation, name](OpPassManager &pm) {
                                 host::addPass(pm, name, *compilation);
                               });
}

LogicalResult runPasses(const Source &source, MLIRContext &context,
                        const Flags &flags,
                        std::optional<Compilation> &compilation) {
  CompileOptions options = flags.options();
  Target target;
  Constants constants;
  compilation.emplace(options, target, constants, flags.leanness);

  OwningOpRef<ModuleOp> module =
      parseModule(source, context, options, constants);
  auto pm = PassManager::on<ModuleOp>(&context, PassManager::Nesting::Implicit);
  auto refuse = [&](const Twine &message) -> LogicalResult {
    return emitError(UnknownLoc::get(&context), message);
  };
  if (!module || failed(applyPassManagerCLOptions(pm)) ||
      failed(flags.passes.addToPipeline(pm, refuse)) || failed(pm.run(*module)))
    return failure();
  llvm::outs() << *module.get() << "\n";
  return success();
}

LogicalResult process(StringRef source, const Flags &flags,
                      std::optional<Compilation> &compilation) {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBuffer(source, kOwnFileName), {});
  if (!flags.verify) {
    SourceMgrDiagnosticHandler handler(sources, &context);
    return runPasses(Source(source), context, flags, compilation);
  }
  SourceMgrDiagnosticVerifierHandler handler(sources, &context);
  (void)runPasses(Source(source), context, flags, compilation);
  return handler.verify();
}

} // namespace

int main(int argc, char **argv) {
  llvm::InitLLVM llvm(argc, argv);
  std::optional<Compilation> compilation;
  registerPasses(compilation);
  registerAsmPrinterCLOptions();
  registerPassManagerCLOptions();
  Flags flags;
  cl::ParseCommandLineOptions(argc, argv, "Runs kiln's passes\n");

  std::string error;
  auto file = openInputFile(flags.input, &error);
  if (!file) {
    llvm::errs() << error << "\n";
    return 1;
  }
  if (!flags.split)
    return failed(process(file->getBuffer(), flags, compilation));

  bool anyFailed = false;
  size_t linesBefore = 0;
  for (StringRef part : llvm::split(file->getBuffer(), "// -----")) {
    std::string padded = std::string(linesBefore, '\n') + part.str();
    anyFailed |= failed(process(padded, flags, compilation));
    linesBefore += part.count('\n');
  }
  return anyFailed;
}
