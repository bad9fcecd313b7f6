#include "compiler/host/CFunction.h"

#include "compiler/dialect/KilnOps.h"
#include "compiler/host/Buffers.h"
#include "compiler/host/ControlFlow.h"
#include "compiler/host/Passes.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"

using namespace mlir;

namespace kiln::host {
namespace {

/// No C identifier is any of these names.
constexpr StringLiteral kOwnName = "kiln.function";
constexpr StringLiteral kRequire = "kiln.require";
constexpr StringLiteral kExternalPrefix = "external.";

Type cTypeOf(Type type) {
  if (isa<MemRefType>(type))
    return LLVM::LLVMPointerType::get(type.getContext());
  if (type.isF32() || type.isF64())
    return type;
  return IntegerType::get(type.getContext(), 8 * storageBytes(type));
}

bool isPointerCast(Operation *op) {
  return isa_and_present<UnrealizedConversionCastOp>(op) &&
         isa<LLVM::LLVMPointerType>(op->getOperand(0).getType());
}

/// Turns each call of `kRequire` into a branch, and joins all ways out.
void joinExits(llvm::Function &function) {
  llvm::Function *require = function.getParent()->getFunction(kRequire);
  auto *exit = llvm::BasicBlock::Create(function.getContext(), "", &function);
  llvm::IRBuilder<> builder(exit);
  llvm::PHINode *status = builder.CreatePHI(function.getReturnType(), 2);
  SmallVector<llvm::Instruction *> ways;
  for (llvm::BasicBlock &block : function)
    for (llvm::Instruction &instruction : block)
      if (isa<llvm::ReturnInst>(instruction) ||
          (require && llvm::is_contained(instruction.operands(), require)))
        ways.push_back(&instruction);
  builder.CreateRet(status);
  // Backwards, each split moves only the instructions up to the last one.
  SmallVector<std::pair<llvm::Value *, llvm::Instruction *>> edges;
  for (llvm::Instruction *way : llvm::reverse(ways)) {
    llvm::BasicBlock *block = way->getParent();
    builder.SetInsertPoint(block);
    if (isa<llvm::ReturnInst>(way)) {
      edges.emplace_back(way->getOperand(0), builder.CreateBr(exit));
    } else {
      llvm::BasicBlock *rest = block->splitBasicBlock(way);
      block->getTerminator()->eraseFromParent();
      edges.emplace_back(way->getOperand(1),
                         builder.CreateCondBr(way->getOperand(0), rest, exit));
    }
    way->eraseFromParent();
  }
  for (auto [value, branch] : edges)
    status->addIncoming(value, branch->getParent());
  if (require)
    require->eraseFromParent();
}

void nameExternals(llvm::Module &module) {
  for (llvm::Function &function : llvm::make_early_inc_range(module)) {
    StringRef name = function.getName();
    if (!name.consume_front(kExternalPrefix))
      continue;
    function.addFnAttr(llvm::Attribute::NoBuiltin);
    for (llvm::Argument &argument : function.args())
      if (argument.getType()->isIntegerTy(8) ||
          argument.getType()->isIntegerTy(16))
        argument.addAttr(llvm::Attribute::SExt);
    if (llvm::Function *ours = module.getFunction(name)) {
      ours->replaceAllUsesWith(&function);
      ours->eraseFromParent();
    }
    function.setName(name.str());
  }
}

} // namespace

CFunction::CFunction(Region &body, TypeRange leading, ArrayAttr attributes,
                     Type result)
    : builder(result.getContext()), loc(builder.getUnknownLoc()),
      module(ModuleOp::create(loc)) {
  SmallVector<Type> types(leading);
  llvm::append_range(types, llvm::map_range(body.getArgumentTypes(), cTypeOf));
  builder.setInsertionPointToStart(module->getBody());
  function = LLVM::LLVMFuncOp::create(
      builder, loc, kOwnName, LLVM::LLVMFunctionType::get(result, types));
  function.setNoUnwind(true);
  function.getBody().takeBody(body);

  Block &entry = function.getBody().front();
  unsigned count = entry.getNumArguments();
  entry.addArguments(types, SmallVector<Location>(types.size(), loc));
  builder.setInsertionPointToStart(&entry);
  for (unsigned i = 0; i < count; ++i) {
    BlockArgument old = entry.getArgument(i);
    old.replaceAllUsesWith(
        fromC(entry.getArgument(count + leading.size() + i), old.getType()));
    if (attributes && cast<DictionaryAttr>(attributes[i]).get(kNoAliasAttr))
      function.setArgAttr(leading.size() + i, kNoAliasAttr,
                          builder.getUnitAttr());
  }
  entry.eraseArguments(0, count);
}

Type CFunction::pointerType() const {
  return LLVM::LLVMPointerType::get(builder.getContext());
}

Value CFunction::constant(Type type, int64_t number) {
  return LLVM::ConstantOp::create(builder, loc, type, number);
}

Value CFunction::castTo(Type type, Value value) {
  auto earlier = value.getDefiningOp<UnrealizedConversionCastOp>();
  if (earlier && earlier.getOperand(0).getType() == type)
    return earlier.getOperand(0);
  return UnrealizedConversionCastOp::create(builder, loc, type, value)
      .getResult(0);
}

Value CFunction::fromC(Value value, Type type) {
  if (type == value.getType())
    return value;
  if (type.isInteger(1))
    return LLVM::ICmpOp::create(builder, loc, LLVM::ICmpPredicate::ne, value,
                                constant(value.getType(), 0));
  if (type.isInteger())
    return LLVM::TruncOp::create(builder, loc, type, value);
  if (type.isFloat())
    return LLVM::BitcastOp::create(builder, loc, type, value);
  return castTo(type, value);
}

Value CFunction::toC(Value value) {
  Type type = value.getType();
  if (isa<MemRefType>(type))
    return pointerTo(value);
  Type carrier = cTypeOf(type);
  if (type == carrier)
    return value;
  if (type.isInteger(1))
    return LLVM::ZExtOp::create(builder, loc, carrier, value);
  if (type.isInteger())
    return LLVM::SExtOp::create(builder, loc, carrier, value);
  if (type.isFloat())
    return LLVM::BitcastOp::create(builder, loc, carrier, value);
  if (std::optional<int64_t> number = getConstantIntValue(value))
    return constant(carrier, *number);
  return castTo(carrier, value);
}

Value CFunction::addressOf(StringRef symbol) {
  if (declared.insert(symbol).second) {
    OpBuilder top = OpBuilder::atBlockEnd(module->getBody());
    LLVM::GlobalOp::create(top, loc, top.getI8Type(), /*isConstant=*/true,
                           LLVM::Linkage::External, symbol, Attribute());
  }
  return LLVM::AddressOfOp::create(builder, loc, pointerType(), symbol);
}

Value CFunction::offsetBy(Value pointer, Value bytes) {
  return LLVM::GEPOp::create(builder, loc, pointerType(), builder.getI8Type(),
                             pointer, ValueRange(bytes));
}

Value CFunction::pointerTo(Value buffer) {
  Operation *op = buffer.getDefiningOp();
  if (isPointerCast(op))
    return op->getOperand(0);
  if (auto data = dyn_cast_if_present<DataOp>(op))
    return addressOf(data.getSymbol());
  if (auto view = dyn_cast_if_present<ViewOp>(op)) {
    Value pointer = pointerTo(view.getSource());
    return view.getOffset() ? offsetBy(pointer, toC(view.getOffset()))
                            : pointer;
  }
  Type type =
      LLVMTypeConverter(builder.getContext()).convertType(buffer.getType());
  return MemRefDescriptor(castTo(type, buffer)).alignedPtr(builder, loc);
}

Value CFunction::call(StringRef callee, Type result, ValueRange arguments) {
  auto type = LLVM::LLVMFunctionType::get(
      result ? result : LLVM::LLVMVoidType::get(builder.getContext()),
      llvm::to_vector(arguments.getTypes()));
  if (declared.insert(callee).second) {
    OpBuilder top = OpBuilder::atBlockEnd(module->getBody());
    LLVM::LLVMFuncOp::create(top, loc, callee, type);
  }
  auto op = LLVM::CallOp::create(builder, loc, type, callee, arguments);
  return result ? op.getResult() : Value();
}

void CFunction::check(Value status) {
  Value isZero = LLVM::ICmpOp::create(builder, loc, LLVM::ICmpPredicate::eq,
                                      status, constant(status.getType(), 0));
  call(kRequire, Type(), {isZero, status});
}

void CFunction::require(Value condition, int32_t status) {
  call(kRequire, Type(), {condition, constant(builder.getI32Type(), status)});
}

void CFunction::replaceByPointer(Operation *op, Value pointer) {
  op->getResult(0).replaceAllUsesWith(
      castTo(op->getResult(0).getType(), pointer));
  op->erase();
}

/// Replaces a buffer that loops use by the descriptor that upstream lowers
/// them with.
void CFunction::describe(Operation *op) {
  Value buffer = op->getResult(0);
  auto type = cast<MemRefType>(buffer.getType());
  builder.setInsertionPoint(op);
  Value pointer = pointerTo(buffer);
  auto descriptor = MemRefDescriptor::poison(
      builder, loc, LLVMTypeConverter(builder.getContext()).convertType(type));
  descriptor.setAllocatedPtr(builder, loc, pointer);
  descriptor.setAlignedPtr(builder, loc, pointer);
  descriptor.setConstantOffset(builder, loc, 0);
  Value stride = constant(builder.getI64Type(), 1);
  for (int64_t dim = type.getRank(); dim-- > 0;) {
    Value extent = type.isDynamicDim(dim)
                       ? toC(cast<Value>(extentOf(builder, loc, buffer, dim)))
                       : constant(stride.getType(), type.getDimSize(dim));
    descriptor.setSize(builder, loc, dim, extent);
    descriptor.setStride(builder, loc, dim, stride);
    stride = LLVM::MulOp::create(builder, loc, stride, extent);
  }
  buffer.replaceAllUsesWith(castTo(type, descriptor));
  op->erase();
}

void CFunction::lowerCall(func::CallOp external) {
  builder.setInsertionPoint(external);
  Type type = external.getNumResults() ? external.getType(0) : Type();
  Value result = call((kExternalPrefix + external.getCallee()).str(),
                      type ? cTypeOf(type) : type,
                      llvm::map_to_vector(external.getOperands(),
                                          [&](Value in) { return toC(in); }));
  if (result)
    external.getResult(0).replaceAllUsesWith(fromC(result, type));
  external.erase();
}

std::unique_ptr<llvm::Module> CFunction::translate(LlvmLowering &lowering,
                                                   const std::string &name) {
  // Backwards, a view is lowered while its source is still plain to see.
  ProgramOrder order(function);
  for (Operation *op : llvm::reverse(order.ops())) {
    if (isOpTriviallyDead(op)) {
      op->erase();
    } else if (isa<ViewOp, DataOp>(op) || isPointerCast(op)) {
      describe(op);
    } else if (auto external = dyn_cast<func::CallOp>(op)) {
      lowerCall(external);
    } else if (isa<func::ReturnOp>(op)) {
      builder.setInsertionPoint(op);
      LLVM::ReturnOp::create(builder, loc, constant(builder.getI32Type(), 0));
      op->erase();
    }
  }
  std::unique_ptr<llvm::Module> translated = lowering.translate(*module);
  if (!translated)
    return nullptr;
  llvm::Function *own = translated->getFunction(kOwnName);
  joinExits(*own);
  nameExternals(*translated);
  own->setName(name);
  return translated;
}

} // namespace kiln::host
