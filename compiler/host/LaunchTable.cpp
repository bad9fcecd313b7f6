#include "compiler/host/LaunchTable.h"

#include "compiler/host/Buffers.h"
#include "compiler/host/runtime/Layout.h"

using namespace mlir;

namespace kiln::host {
namespace {

std::optional<uint64_t> bitsOf(Value value) {
  APInt integer;
  APFloat real(0.0);
  if (matchPattern(value, m_ConstantInt(&integer)))
    return integer.getZExtValue();
  if (matchPattern(value, m_ConstantFloat(&real)))
    return real.bitcastToAPInt().getZExtValue();
  return std::nullopt;
}

} // namespace

void LaunchTable::addSymbol(StringAttr name, bool isFunction) {
  auto *entry = symbols.insert({name, isFunction}).first;
  launches.push_back(KilnBaseSymbol);
  launches.push_back(entry - symbols.begin());
}

void LaunchTable::addOperand(uint64_t base, Value number) {
  uint64_t offset = 0;
  auto sum = number.getDefiningOp<arith::AddIOp>();
  if (sum && sum.getType().isIndex() && bitsOf(sum.getRhs())) {
    offset = *bitsOf(sum.getRhs());
    number = sum.getLhs();
  }
  if (std::optional<uint64_t> bits = bitsOf(number))
    offset += *bits;
  else
    base |= uint64_t(frame.insert({number, frame.size() + 1}).first->second)
            << KilnBaseBits;
  launches.push_back(base);
  launches.push_back(offset);
}

void LaunchTable::addOperand(Value value) {
  if (isDense(value))
    value = beforeReshapes(value);
  auto view = value.getDefiningOp<ViewOp>();
  if (auto data = value.getDefiningOp<DataOp>())
    addSymbol(data.getSymbolAttr(), /*isFunction=*/false);
  else if (view && view.getSource().getDefiningOp<WorkspaceOp>())
    addOperand(KilnBaseWorkspace, view.getOffset());
  else
    addOperand(KilnBaseZero, value);
}

void LaunchTable::add(LaunchOp launch, int32_t firstStatus) {
  uint64_t count = 1 + launch->getNumOperands();
  mostOperands = std::max(mostOperands, count);
  launches.push_back(count);
  launches.push_back(firstStatus);
  addSymbol(launch.getKernelAttr(), /*isFunction=*/true);
  for (Value operand : launch->getOperands())
    addOperand(operand);
}

void LaunchTable::define(llvm::GlobalVariable &declaration) const {
  llvm::Module &module = *declaration.getParent();
  llvm::IRBuilder<> builder(module.getContext());
  std::vector<uint64_t> words = {2 + launches.size(), frame.size()};
  llvm::append_range(words, launches);
  // LLVM copies a string at once, but any other array word by word.
  llvm::Constant *text = llvm::ConstantDataArray::getString(
      module.getContext(),
      StringRef(reinterpret_cast<const char *>(words.data()), 8 * words.size()),
      /*AddNull=*/false);
  llvm::Type *word = builder.getInt64Ty();
  auto *offsetsType = llvm::ArrayType::get(word, symbols.size());
  auto *type = llvm::StructType::get(text->getType(), offsetsType);
  auto *table = new llvm::GlobalVariable(module, type, /*isConstant=*/true,
                                         llvm::GlobalValue::PrivateLinkage,
                                         /*Initializer=*/nullptr);
  table->setAlignment(llvm::Align(8));
  table->takeName(&declaration);
  declaration.replaceAllUsesWith(table);
  declaration.eraseFromParent();

  std::vector<llvm::Constant *> offsets;
  for (auto [name, isFunction] : symbols) {
    auto *symbol = cast<llvm::GlobalValue>(
        isFunction
            ? module.getOrInsertFunction(name, builder.getVoidTy()).getCallee()
            : module.getOrInsertGlobal(name, builder.getInt8Ty()));
    symbol->setDSOLocal(true);
    offsets.push_back(llvm::ConstantExpr::getSub(
        llvm::ConstantExpr::getPtrToInt(symbol, word),
        llvm::ConstantExpr::getPtrToInt(table, word)));
  }
  table->setInitializer(llvm::ConstantStruct::get(
      type, text, llvm::ConstantArray::get(offsetsType, offsets)));
}

} // namespace kiln::host
