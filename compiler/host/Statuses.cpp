#include "compiler/host/Statuses.h"

#include "compiler/host/runtime/Context.h"

namespace kiln::host {

Statuses::Statuses() : texts(KILN_FIRST_CHECK) {
  texts[KILN_OK] = "success";
  texts[KILN_WORKSPACE_TOO_SMALL] = "the workspace is too small";
  texts[KILN_OUT_OF_MEMORY] = "out of memory";
  texts[KILN_NEGATIVE_EXTENT] = "an extent is negative";
  texts[KILN_UNSUPPORTED_CPU] = "this CPU cannot run the object";
}

int32_t Statuses::firstOf(mlir::ArrayAttr messages) {
  if (!messages)
    return 0;
  auto [entry, isNew] = known.try_emplace(messages, texts.size());
  if (isNew)
    for (llvm::StringRef text : messages.getAsValueRange<mlir::StringAttr>()) {
      texts.emplace_back(text.empty() ? "an assertion failed" : text);
      llvm::replace(texts.back(), '\0', ' ');
    }
  return entry->second;
}

void Statuses::defineLookup(llvm::Module &module,
                            const std::string &name) const {
  llvm::IRBuilder<> builder(module.getContext());
  llvm::Type *pointer = builder.getPtrTy();
  llvm::Type *status = builder.getInt32Ty();
  auto *function = llvm::Function::Create(
      llvm::FunctionType::get(pointer, status, /*isVarArg=*/false),
      llvm::GlobalValue::ExternalLinkage, name, module);
  builder.SetInsertPoint(
      llvm::BasicBlock::Create(module.getContext(), "", function));
  std::string all = "unknown status";
  for (const std::string &text : texts)
    all += '\0' + text;
  builder.CreateRet(
      builder.CreateCall(module.getOrInsertFunction("kiln_rt_message", pointer,
                                                    status, pointer, status),
                         {function->getArg(0), builder.CreateGlobalString(all),
                          builder.getInt32(texts.size())}));
}

} // namespace kiln::host
