#include "compiler/emit/CodeGenerator.h"

#include "compiler/emit/MeasureFrames.h"
#include "compiler/emit/StepAddresses.h"
#include "compiler/emit/Targets.h"

#include "llvm-c/Transforms/PassBuilder.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/PassInfo.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Scalar.h"

namespace kiln {
namespace {

/// Passes of LLVM's back ends that have nothing to do in kiln's code. Each
/// would still walk every function, and many ask for analyses first.
constexpr llvm::StringLiteral kIdlePasses[] = {
    // Garbage collection, exceptions, and other languages' runtimes.
    "gc-lowering", "shadow-stack-gc-lowering", "gc-analysis",
    "dwarf-eh-prepare", "objc-arc-contract", "callbrprepare",
    "indirectbr-expand", "funclet-layout", "stackmap-liveness",
    "fixup-statepoint-caller-saved",
    // Instrumentation, debug information and remarks.
    "post-inline-ee-instrument", "fentry-insert", "xray-instrumentation",
    "patchable-function", "pseudo-probe-inserter", "machine-sanmd",
    "livedebugvalues", "removeredundantdebugvalues",
    "remove-loads-into-fake-uses", "stack-frame-layout", "regallocscoringpass",
    // Hardening, which target resolution refuses.
    "safe-stack", "kcfi", "x86-slh", "x86-lvi-load", "x86-lvi-ret", "x86-seses",
    "x86-return-thunks", "aarch64-stack-tagging",
    "aarch64-stack-tagging-pre-ra",
    // Matrix tiles.
    "x86-lower-amx-intrinsics", "x86-lower-amx-type", "tilepreconfig",
    "x86-tile-config", "x86-lower-tile-copy",
    // Strength reduction, which the clean-up has done.
    "canon-freeze", "loop-reduce",
    // Scheduling for the second time, which out-of-order cores do not need.
    "post-RA-sched",
    // Optimizations of what kiln does not emit.
    "mergeicmps", "expand-memcmp", "replace-with-veclib", "consthoist",
    "complex-deinterleaving", "interleaved-load-combine", "global-merge",
    "machine-outliner"};

/// A pass manager that drops the idle passes as a back end adds them.
class LeanPassManager : public llvm::legacy::PassManager {
public:
  void add(llvm::Pass *pass) override {
    const llvm::PassInfo *info = llvm::Pass::lookupPassInfo(pass->getPassID());
    if (info && llvm::is_contained(kIdlePasses, info->getPassArgument()))
      delete pass;
    else
      PassManager::add(pass);
  }
};

/// Starts each loop of one block, as inner loops are, on a fetch boundary.
class AlignInnerLoops : public llvm::MachineFunctionPass {
public:
  AlignInnerLoops() : MachineFunctionPass(id) {}

  llvm::StringRef getPassName() const override { return "Align inner loops"; }

  void getAnalysisUsage(llvm::AnalysisUsage &usage) const override {
    usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  bool runOnMachineFunction(llvm::MachineFunction &function) override {
    if (function.getFunction().hasOptSize())
      return false;
    for (llvm::MachineBasicBlock &block : function)
      if (block.isSuccessor(&block))
        block.setAlignment(llvm::Align(32));
    return true;
  }

private:
  static inline char id = 0;
};

void addAnalyses(llvm::legacy::PassManager &manager,
                 const llvm::TargetMachine &machine) {
  manager.add(
      new llvm::TargetLibraryInfoWrapperPass(machine.getTargetTriple()));
  manager.add(llvm::createTargetTransformInfoWrapperPass(
      machine.getTargetIRAnalysis()));
}

/// The passes of a clean-up, in the syntax of `opt -passes`.
std::string passesOf(Cleanup cleanup) {
  const std::string simplify = "instcombine<no-verify-fixpoint>,simplifycfg";
  const std::string start =
      "always-inline,function(sroa,early-cse," + simplify + ",";
  if (cleanup == Cleanup::Full)
    return start + "loop-mssa(licm),loop(loop-reduce))";
  return start + "loop-mssa(licm,loop-rotate,licm),loop(loop-idiom,indvars," +
         "loop-deletion),loop-vectorize," + simplify +
         ",loop-mssa(licm),loop(loop-reduce))";
}

void addBackEnd(llvm::legacy::PassManager &manager,
                llvm::TargetMachine &machine, llvm::raw_pwrite_stream &out,
                llvm::CodeGenFileType type, std::vector<Frame> &frames) {
  addAnalyses(manager, machine);
  manager.add(llvm::createEarlyCSEPass());
  auto *info = new llvm::MachineModuleInfoWrapperPass(&machine);
  llvm::TargetPassConfig *config = machine.createPassConfig(manager);
  config->setDisableVerify(true);
  manager.add(config);
  manager.add(info);
  config->addISelPasses();
  config->addMachinePasses();
  config->setInitialized();
  // AArch64 has fixed its branches' ranges by now, and aligns for each CPU.
  if (machine.getTargetTriple().isX86())
    manager.add(new AlignInnerLoops());
  manager.add(createMeasureFramesPass(frames));
  machine.addAsmPrinter(manager, out, nullptr, type,
                        info->getMMI().getContext());
  manager.add(llvm::createFreeMachineFunctionPass());
}

/// Host code without loops runs once for each call of an entry point. Unless it
/// computes much, optimizing it would save nanoseconds and cost milliseconds.
bool isGlue(const CodePiece &piece, llvm::Function &function) {
  constexpr int kMostArithmetic = 32;
  return piece.role == PieceRole::Host && piece.cleanup == Cleanup::Light &&
         llvm::count_if(llvm::instructions(function),
                        llvm::IsaPred<llvm::BinaryOperator>) <= kMostArithmetic;
}

void prepareFunction(llvm::Function &function, const CodePiece &piece,
                     const Target &target, bool small) {
  if (function.isIntrinsic())
    return;
  // Every call is direct: the linker adds a stub where the callee is outside.
  function.setDSOLocal(true);
  if (function.isDeclaration())
    return;
  // A private function would have no symbol, and so no name in a profile.
  if (function.hasPrivateLinkage())
    function.setLinkage(llvm::GlobalValue::InternalLinkage);
  function.addFnAttr("target-cpu", target.cpu);
  function.addFnAttr("target-features", target.features);
  if (target.vectorBytes == 64)
    function.addFnAttr("prefer-vector-width", "512");
  function.addFnAttr(llvm::Attribute::NoRedZone);
  // On too small a stack, a large frame must not step over the guard page.
  function.addFnAttr("probe-stack", "inline-asm");
  function.setUWTableKind(llvm::UWTableKind::Async);
  if (small) {
    function.addFnAttr(llvm::Attribute::OptimizeForSize);
  } else if (isGlue(piece, function) && !function.hasOptSize()) {
    function.addFnAttr(llvm::Attribute::OptimizeNone);
    function.addFnAttr(llvm::Attribute::NoInline);
  }
}

} // namespace

struct CodeGenerator::Passes {
  llvm::SmallString<0> object;
  llvm::raw_svector_ostream stream{object};
  std::vector<Frame> frames;
  LeanPassManager manager;
};

CodeGenerator::CodeGenerator(const Target &target) : target(target) {
  llvm::TargetOptions options;
  options.MCOptions.AsmVerbose = true;
  machine.reset(backEndOf(target.architecture)
                    .createTargetMachine(llvm::Triple(target.triple),
                                         target.cpu, target.features, options,
                                         llvm::Reloc::PIC_,
                                         llvm::CodeModel::Small,
                                         llvm::CodeGenOptLevel::Default));
}

CodeGenerator::~CodeGenerator() = default;

bool CodeGenerator::isFor(const Target &other) const {
  return target.triple == other.triple && target.cpu == other.cpu &&
         target.features == other.features;
}

std::unique_ptr<llvm::Module>
CodeGenerator::build(const CodePiece &piece, const std::string &name,
                     bool small, llvm::LLVMContext &context) const {
  auto module = std::make_unique<llvm::Module>("kiln", context);
  module->setTargetTriple(machine->getTargetTriple());
  module->setDataLayout(machine->createDataLayout());
  piece.build(*module, name);
  for (llvm::Function &function : *module)
    prepareFunction(function, piece, target, small);
  if (piece.role != PieceRole::Host)
    module->getFunction(name)->setVisibility(
        llvm::GlobalValue::HiddenVisibility);
  for (llvm::GlobalVariable &variable : module->globals()) {
    variable.setDSOLocal(true);
    // A data piece may lie any distance from the code.
    if (variable.isDeclaration() && target.architecture == Architecture::X86)
      variable.setCodeModel(llvm::CodeModel::Large);
  }
  cleanUp(*module, piece.cleanup);
  return module;
}

void CodeGenerator::cleanUp(llvm::Module &module, Cleanup cleanup) const {
  if (cleanup == Cleanup::Light) {
    for (llvm::Function &function : module.getFunctionDefs())
      stepAddresses(function, target.architecture == Architecture::X86);
    return;
  }
  // The C interface spares kiln's build the pass builder's vast header.
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  llvm::cantFail(llvm::unwrap(LLVMRunPasses(
      llvm::wrap(&module), passesOf(cleanup).c_str(),
      reinterpret_cast<LLVMTargetMachineRef>(machine.get()), options)));
  LLVMDisposePassBuilderOptions(options);
}

std::string CodeGenerator::compile(llvm::Module &module) {
  if (!warm) {
    warm = std::make_unique<Passes>();
    addBackEnd(warm->manager, *machine, warm->stream,
               llvm::CodeGenFileType::ObjectFile, warm->frames);
  }
  warm->object.clear();
  warm->frames.clear();
  warm->manager.run(module);
  return packMachineCode(warm->object, warm->frames);
}

std::string CodeGenerator::printAssembly(llvm::Module &module) const {
  Passes once;
  addBackEnd(once.manager, *machine, once.stream,
             llvm::CodeGenFileType::AssemblyFile, once.frames);
  once.manager.run(module);
  return once.object.str().str();
}

void CodeGenerators::with(const Target &target,
                          const std::function<void(CodeGenerator &)> &use) {
  constexpr size_t kMostIdle = 32;
  std::list<CodeGenerator> taken;
  {
    std::lock_guard lock(mutex);
    auto found = llvm::find_if(idle, [&](const CodeGenerator &generator) {
      return generator.isFor(target);
    });
    if (found != idle.end())
      taken.splice(taken.end(), idle, found);
  }
  if (taken.empty())
    taken.emplace_back(target);
  use(taken.front());
  std::lock_guard lock(mutex);
  idle.splice(idle.begin(), taken);
  if (idle.size() > kMostIdle)
    idle.pop_back();
}

} // namespace kiln
