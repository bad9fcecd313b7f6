#include "compiler/emit/Dispatch.h"

#include "compiler/emit/CpuCheck.h"

namespace kiln {
namespace {

/// `KILN_UNSUPPORTED_CPU` in the header.
constexpr uint64_t kUnsupportedCpu = 4;

/// The choices that come before the one for the first target.
enum Choice { NotYetMade, NoTarget, FirstTarget };

llvm::Function *define(llvm::IRBuilder<> &builder, llvm::Module &module,
                       llvm::FunctionType *type, const llvm::Twine &name) {
  auto *function = llvm::Function::Create(
      type, llvm::GlobalValue::ExternalLinkage, name, module);
  function->setDoesNotThrow();
  builder.SetInsertPoint(
      llvm::BasicBlock::Create(module.getContext(), "", function));
  return function;
}

/// Defines a function that returns the `Choice`. Asking the CPU takes tens of
/// microseconds in a virtual machine, so it remembers the answer; threads that
/// race store the same value.
llvm::Function *defineChoose(llvm::Module &module,
                             llvm::ArrayRef<ResolvedTarget> targets) {
  llvm::LLVMContext &context = module.getContext();
  llvm::IRBuilder<> builder(context);
  llvm::Type *i32 = builder.getInt32Ty();
  auto *memory = new llvm::GlobalVariable(
      module, i32, /*isConstant=*/false, llvm::GlobalValue::InternalLinkage,
      builder.getInt32(NotYetMade), "kiln_choice");
  llvm::Function *choose = define(
      builder, module, llvm::FunctionType::get(i32, false), "kiln_choose");
  choose->setLinkage(llvm::GlobalValue::InternalLinkage);
  auto *ask = llvm::BasicBlock::Create(context, "", choose);
  auto *known = llvm::BasicBlock::Create(context, "", choose);
  llvm::LoadInst *remembered = builder.CreateLoad(i32, memory);
  remembered->setAtomic(llvm::AtomicOrdering::Monotonic);
  builder.CreateCondBr(builder.CreateIsNull(remembered), ask, known);

  builder.SetInsertPoint(ask);
  llvm::Value *choice = builder.getInt32(NoTarget);
  for (auto [index, runs] : llvm::enumerate(emitCpuChecks(builder, targets)))
    choice = builder.CreateSelect(runs, builder.getInt32(FirstTarget + index),
                                  choice);
  builder.CreateStore(choice, memory)
      ->setAtomic(llvm::AtomicOrdering::Monotonic);
  builder.CreateRet(choice);

  builder.SetInsertPoint(known);
  builder.CreateRet(remembered);
  return choose;
}

/// Defines `symbol` as a jump that leaves all arguments where they are. On an
/// unsupported CPU it returns `refusal`, or without one tries the first target.
void defineJump(llvm::Module &module, const std::string &symbol,
                std::optional<uint64_t> refusal, llvm::Function *choose,
                llvm::ArrayRef<ResolvedTarget> targets) {
  llvm::LLVMContext &context = module.getContext();
  llvm::IRBuilder<> builder(context);
  auto *type = llvm::FunctionType::get(builder.getInt64Ty(), /*isVarArg=*/true);
  llvm::Function *function = define(builder, module, type, symbol);
  function->addFnAttr("thunk");
  auto *otherwise = llvm::BasicBlock::Create(context, "", function);
  llvm::SwitchInst *choices =
      builder.CreateSwitch(builder.CreateCall(choose), otherwise);
  for (auto [index, target] : llvm::enumerate(targets)) {
    builder.SetInsertPoint(llvm::BasicBlock::Create(context, "", function));
    choices->addCase(builder.getInt32(FirstTarget + index),
                     builder.GetInsertBlock());
    llvm::CallInst *jump = builder.CreateCall(
        module.getOrInsertFunction(symbol + suffixOf(target), type));
    jump->setTailCallKind(llvm::CallInst::TCK_MustTail);
    builder.CreateRet(jump);
  }
  builder.SetInsertPoint(otherwise);
  if (refusal)
    builder.CreateRet(builder.getInt64(*refusal));
  else
    builder.CreateBr(choices->case_begin()->getCaseSuccessor());
}

} // namespace

CodePiece makeCpuCheck(const std::string &symbol,
                       llvm::ArrayRef<ResolvedTarget> targets) {
  std::string identity = "cpu check " + symbol;
  for (const ResolvedTarget &target : targets)
    identity += " " + target.cpu + ":" + target.features;
  auto build = [symbol, targets](llvm::Module &module, const std::string &) {
    llvm::IRBuilder<> builder(module.getContext());
    llvm::Type *i32 = builder.getInt32Ty();
    define(builder, module, llvm::FunctionType::get(i32, false), symbol);
    builder.CreateRet(builder.CreateZExt(
        builder.CreateOr(emitCpuChecks(builder, targets)), i32));
  };
  return {.symbol = symbol,
          .identity = identity,
          .build = build,
          .role = PieceRole::Host};
}

CodePiece makeDispatch(const Variant &first, llvm::ArrayRef<Entry> entries,
                       llvm::ArrayRef<ResolvedTarget> targets) {
  std::map<std::string, std::optional<uint64_t>> refusals;
  for (const CompiledPiece *piece : first.pieces())
    for (const Routine &routine : piece->code.routines)
      if (routine.scope == Routine::Scope::Exported)
        refusals[routine.frame.function];
  auto refuse = [&](const std::string &symbol, uint64_t value) {
    if (auto found = refusals.find(symbol); found != refusals.end())
      found->second = value;
  };
  for (const Entry &entry : entries) {
    for (const std::string &stem : {entry.symbol, entry.symbol + "_packed"}) {
      refuse(stem, kUnsupportedCpu);
      refuse(stem + "_result_shapes", kUnsupportedCpu);
      refuse(stem + "_workspace_bytes", 0);
    }
  }
  auto build = [refusals, targets](llvm::Module &module, const std::string &) {
    llvm::Function *choose = defineChoose(module, targets);
    for (const auto &[symbol, refusal] : refusals)
      defineJump(module, symbol, refusal, choose, targets);
  };
  return {.symbol = "dispatch", .build = build, .role = PieceRole::Host};
}

} // namespace kiln
