#include "compiler/host/EntryPoints.h"

#include "compiler/host/CFunction.h"
#include "compiler/host/LaunchTable.h"
#include "compiler/host/Passes.h"
#include "compiler/host/Sizes.h"
#include "compiler/host/runtime/Layout.h"

#include "llvm/Linker/Linker.h"

using namespace mlir;

namespace kiln::host {
namespace {

constexpr uint64_t kLargestStackFrame = 512;
/// LLVM's loop passes take quadratic time on a function with very many loops
/// around launches, and gain nothing there.
constexpr size_t kMostOptimizedTables = 64;

std::string tableName(size_t index) { return "table." + std::to_string(index); }

/// Whether launches that stand before `op` may as well run after it.
bool mayOvertake(Operation *op) {
  return isa<cf::AssertOp, memref::AllocaOp>(op) ||
         (!op->hasTrait<OpTrait::IsTerminator>() && isPure(op));
}

/// The parameters of `function` that are extents.
SmallVector<unsigned> extentsAmong(func::FuncOp function) {
  SmallVector<unsigned> positions;
  for (unsigned i = 0; i < function.getNumArguments(); ++i)
    if (function.getArgAttr(i, kExtentAttr))
      positions.push_back(i);
  return positions;
}

/// Lowers what a function asks of the launch runtime.
class CallLowering {
public:
  CallLowering(CFunction &function, Statuses &statuses)
      : function(function), builder(function.builder),
        loc(builder.getUnknownLoc()), statuses(statuses) {}

  /// Returns the bytes of workspace that the frame takes.
  uint64_t run(Value context, ValueRange extents, uint64_t stackLimit);
  void finish(llvm::Function &translated) const;

private:
  Value word(int64_t number) {
    return function.constant(builder.getI64Type(), number);
  }
  Value field(size_t offset) { return function.offsetBy(call, word(offset)); }
  Value load(Value address) {
    return LLVM::LoadOp::create(builder, loc, function.pointerType(), address);
  }
  Value stackBytes(uint64_t bytes) {
    return LLVM::AllocaOp::create(builder, loc, function.pointerType(),
                                  builder.getI64Type(), word(bytes / 8), 8);
  }
  void storeInFrame(ValueRange values);
  void lowerLaunches(Block &block);
  void lowerReserve(ReserveOp reserve, int64_t site);
  void enter(WorkspaceOp workspace, Value context, uint64_t frameBytes,
             ValueRange extents);

  CFunction &function;
  OpBuilder &builder;
  Location loc;
  Statuses &statuses;
  /// The `KilnCall`.
  Value call;
  std::vector<LaunchTable> tables;
  uint64_t frameWords = 0;
};

void CallLowering::storeInFrame(ValueRange values) {
  Value frame = load(field(offsetof(KilnCall, frame)));
  for (auto [index, value] : llvm::enumerate(values)) {
    Value bits = function.toC(value);
    if (Type type = bits.getType(); type.isFloat())
      bits = LLVM::BitcastOp::create(
          builder, loc, builder.getIntegerType(type.getIntOrFloatBitWidth()),
          bits);
    if (bits.getType().isInteger() && !bits.getType().isInteger(64))
      bits = LLVM::ZExtOp::create(builder, loc, builder.getI64Type(), bits);
    LLVM::StoreOp::create(builder, loc, bits,
                          function.offsetBy(frame, word(8 * index)));
  }
  frameWords = std::max<uint64_t>(frameWords, values.size());
}

void CallLowering::lowerLaunches(Block &block) {
  bool isOpen = false;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (auto launch = dyn_cast<LaunchOp>(op)) {
      if (!std::exchange(isOpen, true))
        tables.emplace_back();
      tables.back().add(launch, statuses.firstOf(launch.getMessagesAttr()));
      launch.erase();
    } else if (isOpen && !mayOvertake(&op)) {
      isOpen = false;
      builder.setInsertionPoint(&op);
      storeInFrame(llvm::to_vector(tables.back().frameValues()));
      frameWords = std::max(frameWords, tables.back().frameWords());
      function.check(function.call(
          "kiln_rt_run", builder.getI32Type(),
          {call, function.addressOf(tableName(tables.size() - 1))}));
    }
  }
}

void CallLowering::lowerReserve(ReserveOp reserve, int64_t site) {
  builder.setInsertionPoint(reserve);
  storeInFrame(reserve.getLive());
  Value memory =
      function.call("kiln_rt_reserve", function.pointerType(),
                    {call, word(site), function.toC(reserve.getBytes()),
                     word(int64_t(reserve.getLive().size()))});
  function.require(LLVM::ICmpOp::create(
                       builder, loc, LLVM::ICmpPredicate::ne, memory,
                       LLVM::ZeroOp::create(builder, loc, memory.getType())),
                   KILN_OUT_OF_MEMORY);
  function.replaceByPointer(reserve, memory);
}

/// The arguments after the first that both of the runtime's planners take.
SmallVector<Value> needsOf(CFunction &function, WorkspaceOp workspace,
                           uint64_t frameBytes) {
  Type word = function.builder.getI64Type();
  return {function.toC(workspace.getBytes()),
          function.constant(word, int64_t(frameBytes)),
          function.toC(workspace.getScratch()),
          function.constant(word, int64_t(workspace.getTasks()))};
}

void CallLowering::enter(WorkspaceOp workspace, Value context,
                         uint64_t frameBytes, ValueRange extents) {
  SmallVector<Value> arguments = {
      call, context
                ? context
                : LLVM::ZeroOp::create(builder, loc, function.pointerType())};
  arguments.append(needsOf(function, workspace, frameBytes));
  Value status =
      function.call("kiln_rt_enter", builder.getI32Type(), arguments);
  for (Value extent : extents)
    function.require(LLVM::ICmpOp::create(builder, loc,
                                          LLVM::ICmpPredicate::sge, extent,
                                          word(0)),
                     KILN_NEGATIVE_EXTENT);
  function.check(status);
  function.replaceByPointer(workspace,
                            load(field(offsetof(KilnCall, workspace))));
}

uint64_t CallLowering::run(Value context, ValueRange extents,
                           uint64_t stackLimit) {
  WorkspaceOp workspace = *function.op().getOps<WorkspaceOp>().begin();
  builder.setInsertionPoint(workspace);
  call = stackBytes(sizeof(KilnCall));
  function.op().walk([&](Block *block) { lowerLaunches(*block); });
  int64_t sites = 0;
  function.op().walk([&](Operation *op) {
    if (auto reserve = dyn_cast<ReserveOp>(op))
      return lowerReserve(reserve, sites++);
    if (auto check = dyn_cast<cf::AssertOp>(op)) {
      builder.setInsertionPoint(check);
      function.require(check.getArg(), statuses.firstOf(builder.getArrayAttr(
                                           check.getMsgAttr())));
      check.erase();
    }
  });

  builder.setInsertionPoint(workspace);
  uint64_t bytes = 8 * frameWords;
  if (bytes <= std::min(kLargestStackFrame, stackLimit / 16))
    LLVM::StoreOp::create(builder, loc, stackBytes(std::exchange(bytes, 0)),
                          field(offsetof(KilnCall, frame)));
  bytes = llvm::alignTo(bytes, kAlignment);
  enter(workspace, context, bytes, extents);
  return bytes;
}

void CallLowering::finish(llvm::Function &translated) const {
  llvm::Module &module = *translated.getParent();
  for (auto [index, table] : llvm::enumerate(tables))
    if (llvm::GlobalVariable *declared =
            module.getNamedGlobal(tableName(index)))
      table.define(*declared);
  if (tables.size() > kMostOptimizedTables) {
    translated.addFnAttr(llvm::Attribute::OptimizeNone);
    translated.addFnAttr(llvm::Attribute::NoInline);
  }
  llvm::Value *state =
      module.getFunction("kiln_rt_enter")->user_back()->getOperand(0);
  llvm::Instruction *exit = translated.back().getTerminator();
  llvm::Value *status = exit->getOperand(0);
  exit->setOperand(
      0, llvm::IRBuilder<>(exit).CreateCall(
             module.getOrInsertFunction("kiln_rt_leave", status->getType(),
                                        state->getType(), status->getType()),
             {state, status}));
}

/// The ops before `kiln.workspace` compute the answer.
std::unique_ptr<llvm::Module> translateWorkspaceBytes(func::FuncOp source,
                                                      uint64_t frameBytes,
                                                      Entry &entry,
                                                      LlvmLowering &lowering) {
  OpBuilder builder(source.getContext());
  Region body;
  Block *block = builder.createBlock(&body);
  IRMapping mapping;
  for (unsigned position : extentsAmong(source))
    mapping.map(source.getArgument(position),
                block->addArgument(builder.getIndexType(), source.getLoc()));
  WorkspaceOp workspace;
  for (auto op = source.front().begin(); !workspace; ++op)
    workspace = dyn_cast<WorkspaceOp>(builder.clone(*op, mapping));

  std::optional<int64_t> planned = getConstantIntValue(workspace.getBytes());
  if (planned)
    entry.workspaceBytes = kilnWithSlack(*planned + frameBytes);

  CFunction function(body, builder.getI32Type(), {}, builder.getI64Type());
  function.builder.setInsertionPointAfter(workspace);
  SmallVector<Value> arguments = {function.op().getArgument(0)};
  arguments.append(needsOf(function, workspace, frameBytes));
  LLVM::ReturnOp::create(function.builder, source.getLoc(),
                         function.call("kiln_rt_workspace_bytes",
                                       builder.getI64Type(), arguments));
  workspace.erase();
  return function.translate(lowering, entry.symbol + "_workspace_bytes");
}

/// Defines `name`, which passes its `leading` and `trailing` parameters on to
/// `callee`, and takes those between them from the slots at `positions`.
void definePacked(llvm::Function &callee, const std::string &name,
                  unsigned leading, ArrayRef<unsigned> positions) {
  llvm::IRBuilder<> builder(callee.getContext());
  ArrayRef<llvm::Type *> types = callee.getFunctionType()->params();
  SmallVector<llvm::Type *> own(types.take_front(leading));
  own.push_back(builder.getPtrTy());
  llvm::append_range(own, types.drop_front(leading + positions.size()));
  auto *packed = llvm::Function::Create(
      llvm::FunctionType::get(callee.getReturnType(), own, /*isVarArg=*/false),
      llvm::GlobalValue::ExternalLinkage, name, callee.getParent());
  builder.SetInsertPoint(
      llvm::BasicBlock::Create(callee.getContext(), "", packed));
  SmallVector<llvm::Value *> arguments;
  for (llvm::Argument &parameter : packed->args()) {
    if (parameter.getArgNo() != leading) {
      arguments.push_back(&parameter);
      continue;
    }
    for (unsigned position : positions) {
      llvm::Value *slot = builder.CreateLoad(
          builder.getPtrTy(),
          builder.CreateConstGEP1_64(builder.getPtrTy(), &parameter, position));
      llvm::Type *type = types[arguments.size()];
      arguments.push_back(type->isPointerTy() ? slot
                                              : builder.CreateLoad(type, slot));
    }
  }
  builder.CreateRet(builder.CreateCall(&callee, arguments));
}

} // namespace

std::unique_ptr<llvm::Module> translateEntryPoints(func::FuncOp source,
                                                   Compilation &compilation,
                                                   Statuses &statuses,
                                                   LlvmLowering &lowering) {
  Entry &entry = entryOf(source, compilation.program);
  bool isShapes = source->hasAttr(kShapesAttr);
  std::string suffix = isShapes ? "_result_shapes" : "";
  OwningOpRef<func::FuncOp> copy = source.clone();
  SmallVector<Type> leading(!isShapes,
                            LLVM::LLVMPointerType::get(source.getContext()));
  CFunction function(copy->getBody(), leading, source.getAllArgAttrs(),
                     IntegerType::get(source.getContext(), 32));
  SmallVector<Value> extents;
  for (unsigned position : extentsAmong(source))
    extents.push_back(function.op().getArgument(leading.size() + position));
  CallLowering calls(function, statuses);
  uint64_t frameBytes =
      calls.run(isShapes ? Value() : function.op().getArgument(0), extents,
                compilation.options.stackLimit);
  std::unique_ptr<llvm::Module> module =
      function.translate(lowering, entry.symbol + suffix);
  if (!module)
    return nullptr;
  llvm::Function &translated = *module->getFunction(entry.symbol + suffix);
  calls.finish(translated);
  bool packs = compilation.options.packedEntries;
  if (packs)
    definePacked(
        translated, entry.symbol + "_packed" + suffix, leading.size(),
        llvm::to_vector(llvm::seq(source.getNumArguments() - isShapes)));
  if (isShapes)
    return module;

  std::unique_ptr<llvm::Module> size =
      translateWorkspaceBytes(source, frameBytes, entry, lowering);
  if (!size)
    return nullptr;
  if (packs)
    definePacked(*size->getFunction(entry.symbol + "_workspace_bytes"),
                 entry.symbol + "_packed_workspace_bytes", 1,
                 extentsAmong(source));
  llvm::Linker::linkModules(*module, std::move(size));
  return module;
}

} // namespace kiln::host
