#include "compiler/Pipeline.h"

#include "compiler/emit/Artifact.h"
#include "compiler/emit/Emitter.h"
#include "compiler/emit/Listing.h"
#include "compiler/emit/PassTimer.h"
#include "compiler/emit/Report.h"
#include "compiler/graph/Graph.h"
#include "compiler/host/Header.h"
#include "compiler/host/Host.h"
#include "compiler/import/DiagnosticCollector.h"
#include "compiler/import/Import.h"

#include <cmath>

namespace kiln {
namespace {

using OwnedModule = mlir::OwningOpRef<mlir::ModuleOp>;

class Pipeline {
public:
  Pipeline(const CompileOptions &options,
           llvm::ArrayRef<ResolvedTarget> targets, Workshop &workshop,
           CompileResult &result)
      : options(options), targets(targets), workshop(workshop), result(result) {
  }

  bool run(const Source &source, mlir::MLIRContext &context) {
    DiagnosticCollector collector(context, result.diagnostics);
    OwnedModule module = import(source, context);
    if (!module)
      return false;

    // Over a limit, all that follows import runs again with leaner schedules.
    size_t importDiagnostics = result.diagnostics.size();
    std::optional<Excess> least;
    for (unsigned leanness = 0; leanness <= kMaxLeanness; ++leanness) {
      result.diagnostics.resize(importDiagnostics);
      std::optional<Excess> excess;
      if (!attempt(*module, leanness, excess))
        return false;
      if (!excess)
        return succeeded(checkDecodedDigits(source, context, constants));
      if (!least || excess->ratio < least->ratio)
        least = std::move(excess);
      if (std::isinf(least->ratio))
        break;
    }
    result.diagnostics.push_back(std::move(least->error));
    return false;
  }

private:
  OwnedModule import(const Source &source, mlir::MLIRContext &context) {
    OwnedModule module;
    {
      Timeline::Scope span = enterPhase("parse");
      module = parseModule(source, context, options, constants);
    }
    if (!module || !runPhase("import", *module, [&](mlir::OpPassManager &pm) {
          addImportPasses(pm);
          // Fusion would take away the ops that relate extents.
          addExtentPasses(pm);
        }))
      return nullptr;
    return module;
  }

  /// Runs the phases that depend on the target, as far as the options ask.
  bool lower(mlir::ModuleOp module, Compilation &compilation,
             llvm::function_ref<void()> startPieces) {
    if (options.stopAfter == Phase::Import)
      return true;
    runPhase("graph", module,
             [&](mlir::OpPassManager &pm) { addGraphPasses(pm, compilation); });
    // Kernels compile while the host phase runs.
    startPieces();
    if (options.stopAfter == Phase::Graph)
      return true;
    return runPhase("host", module, [&](mlir::OpPassManager &pm) {
      addHostPasses(pm, compilation);
    });
  }

  /// Returns false after an error. Over a limit, it sets `excess`.
  bool attempt(mlir::ModuleOp imported, unsigned leanness,
               std::optional<Excess> &excess) {
    std::vector<OwnedModule> modules;
    std::deque<Compilation> compilations;
    Emitter emitter(options, targets, leanness, workshop);
    for (size_t index = 0; index < targets.size(); ++index) {
      Compilation &compilation = compilations.emplace_back(
          Compilation{options, targets[index], constants, leanness});
      size_t earlierDiagnostics = result.diagnostics.size();
      if (!lower(*modules.emplace_back(imported.clone()), compilation,
                 [&] { emitter.add(index, compilation.program); }))
        return false;
      // Each further target would only repeat the first one's warnings.
      if (index > 0)
        result.diagnostics.resize(earlierDiagnostics);
    }

    Timeline::Scope span = enterPhase("emit");
    const Compilation &first = compilations.front();
    if (options.stopAfter) {
      result.report = writeReport(first, targets, nullptr);
    } else {
      for (auto [index, compilation] : llvm::enumerate(compilations))
        emitter.add(index, compilation.program);
      Emission emission = emitter.finish(compilations);
      excess = std::move(emission.excess);
      if (excess)
        return true;
      result.header = writeHeader(first.program, options, emission.facts);
      result.report = std::move(emission.report);
      result.artifactSize = emission.artifactSize;
    }
    if (options.stopAfter || options.emit == EmitKind::Mlir)
      result.artifactSize = writeTextArtifact(
          listMlir(*modules.front(), first.program), workshop.environment);
    return true;
  }

  Timeline::Scope enterPhase(std::string_view name) {
    workshop.environment.enterPhase(name);
    return {workshop.timeline, std::string(name), 0};
  }

  bool runPhase(std::string_view name, mlir::ModuleOp module,
                llvm::function_ref<void(mlir::OpPassManager &)> addPasses) {
    Timeline::Scope span = enterPhase(name);
    mlir::PassManager pm(module->getName());
    // The parser has verified the input; kiln-opt verifies what passes make.
    pm.enableVerifier(false);
    pm.addInstrumentation(std::make_unique<PassTimer>(workshop.timeline));
    addPasses(pm);
    return mlir::succeeded(pm.run(module));
  }

  const CompileOptions &options;
  llvm::ArrayRef<ResolvedTarget> targets;
  Workshop &workshop;
  CompileResult &result;
  Constants constants;
};

} // namespace

bool runPipeline(const Source &source, const CompileOptions &options,
                 llvm::ArrayRef<ResolvedTarget> targets,
                 mlir::MLIRContext &context, Workshop &workshop,
                 CompileResult &result) {
  return Pipeline(options, targets, workshop, result).run(source, context);
}

} // namespace kiln
