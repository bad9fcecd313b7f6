#include "compiler/dialect/KilnOps.h"
#include "compiler/host/Buffers.h"
#include "compiler/host/ControlFlow.h"
#include "compiler/host/Passes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;

namespace kiln::host {
namespace {

/// The buffer through which a value of this type crosses the C ABI.
MemRefType carrierOf(Type type) {
  return isa<ShapedType>(type) ? denseType(type) : MemRefType::get({}, type);
}

SmallVector<Value> origin(OpBuilder &builder, Location loc, Value buffer) {
  return SmallVector<Value>(cast<MemRefType>(buffer.getType()).getRank(),
                            arith::ConstantIndexOp::create(builder, loc, 0));
}

Value readFrom(OpBuilder &builder, Location loc, Value carrier, Type type) {
  if (isa<MemRefType>(type))
    return builder.createOrFold<memref::CastOp>(loc, type, carrier);
  if (auto vector = dyn_cast<VectorType>(type))
    return vector::TransferReadOp::create(
        builder, loc, vector, carrier, origin(builder, loc, carrier),
        std::nullopt, SmallVector<bool>(vector.getRank(), true));
  return memref::LoadOp::create(builder, loc, carrier, ValueRange());
}

void writeTo(OpBuilder &builder, Location loc, Value value, Value carrier) {
  if (isa<MemRefType>(value.getType()))
    memref::CopyOp::create(builder, loc, value, carrier);
  else if (auto vector = dyn_cast<VectorType>(value.getType()))
    vector::TransferWriteOp::create(builder, loc, value, carrier,
                                    origin(builder, loc, carrier),
                                    SmallVector<bool>(vector.getRank(), true));
  else
    memref::StoreOp::create(builder, loc, value, carrier, ValueRange());
}

SmallVector<OpFoldResult> extentsIfBuffer(OpBuilder &builder, Location loc,
                                          Value value) {
  if (isa<MemRefType>(value.getType()))
    return extentsOf(builder, loc, value);
  return {};
}

class EntryLowering {
public:
  explicit EntryLowering(func::FuncOp function)
      : function(function), builder(OpBuilder::atBlockBegin(&function.front())),
        loc(function.getLoc()) {}

  void run(const Entry &entry);

private:
  Value addParameter(Type type, StringRef mark = "");
  void lowerArgument(Value argument, bool mayOverlap);
  void lowerResults(func::ReturnOp exit, ValueRange addresses,
                    const ProgramOrder *order);

  func::FuncOp function;
  OpBuilder builder;
  Location loc;
  SmallVector<DictionaryAttr> marks;
};

Value EntryLowering::addParameter(Type type, StringRef mark) {
  NamedAttrList attributes;
  if (!mark.empty())
    attributes.set(mark, builder.getUnitAttr());
  marks.push_back(attributes.getDictionary(builder.getContext()));
  return function.front().addArgument(type, loc);
}

void EntryLowering::lowerArgument(Value argument, bool mayOverlap) {
  Type type = argument.getType();
  if (type.isIntOrIndexOrFloat())
    return argument.replaceAllUsesWith(addParameter(type));
  Value address =
      addParameter(addressType(builder.getContext()),
                   mayOverlap ? StringRef() : StringRef(kNoAliasAttr));
  MemRefType carrier = carrierOf(type);
  SmallVector<Value> extents;
  for (size_t i = 0; i < carrier.getNumDynamicDims(); ++i)
    extents.push_back(addParameter(builder.getIndexType(), kExtentAttr));
  Value view = ViewOp::create(builder, loc, carrier, address, Value(), extents);
  argument.replaceAllUsesWith(readFrom(builder, loc, view, type));
}

/// Without `order`, other exits return other buffers, and each is copied.
void EntryLowering::lowerResults(func::ReturnOp exit, ValueRange addresses,
                                 const ProgramOrder *order) {
  for (auto [index, address] : llvm::enumerate(addresses)) {
    Value result = exit.getOperand(index);
    // Outside loops, the buffer that is returned is the only one of its op.
    auto alloc = beforeReshapes(result).getDefiningOp<memref::AllocOp>();
    if (alloc && order && !order->mayRepeat(alloc)) {
      builder.setInsertionPoint(alloc);
      alloc.replaceAllUsesWith(ViewOp::create(builder, alloc.getLoc(),
                                              alloc.getType(), address, Value(),
                                              alloc.getDynamicSizes())
                                   .getResult());
      alloc.erase();
      continue;
    }
    builder.setInsertionPoint(exit);
    Location at = exit.getLoc();
    MemRefType carrier = carrierOf(result.getType());
    writeTo(
        builder, at, result,
        ViewOp::create(builder, at, carrier, address, Value(),
                       dynamicExtents(builder, at, carrier,
                                      extentsIfBuffer(builder, at, result))));
  }
  exit->setOperands({});
}

void EntryLowering::run(const Entry &entry) {
  for (auto [index, parameter] : llvm::enumerate(entry.arguments))
    lowerArgument(function.getArgument(index),
                  parameter.kind == Parameter::Kind::Memref);
  function.front().eraseArguments(0, entry.arguments.size());
  SmallVector<Value> addresses;
  for (unsigned i = 0; i < function.getNumResults(); ++i)
    addresses.push_back(
        addParameter(addressType(builder.getContext()), kNoAliasAttr));
  auto exits = llvm::to_vector(function.getOps<func::ReturnOp>());
  ProgramOrder order(function);
  for (func::ReturnOp exit : exits)
    lowerResults(exit, addresses, exits.size() == 1 ? &order : nullptr);
  function.setType(
      builder.getFunctionType(function.front().getArgumentTypes(), {}));
  function.removeResAttrsAttr();
  function.setAllArgAttrs(marks);
}

/// Passes dense buffers with their extents, and takes results through buffers,
/// unless there is just one scalar.
void lowerCall(func::CallOp call, func::FuncOp callee) {
  IRRewriter rewriter(call);
  Location loc = call.getLoc();
  SmallVector<Value> operands;
  SmallVector<std::pair<Value, Value>> copiesBack;
  auto pass = [&](Value buffer) {
    operands.push_back(ViewOp::create(rewriter, loc,
                                      addressType(call.getContext()), buffer,
                                      Value(), ValueRange()));
  };
  for (Value operand : call.getOperands()) {
    Type type = operand.getType();
    if (type.isIntOrIndexOrFloat()) {
      operands.push_back(operand);
      continue;
    }
    while (auto change = operand.getDefiningOp<memref::CastOp>())
      operand = change.getSource();
    SmallVector<OpFoldResult> extents = extentsIfBuffer(rewriter, loc, operand);
    Value carrier = operand;
    if (!isDense(operand)) {
      carrier = allocate(rewriter, loc, carrierOf(type), extents);
      writeTo(rewriter, loc, operand, carrier);
      if (isa<MemRefType>(type) && !rootOf(operand).getDefiningOp<DataOp>())
        copiesBack.emplace_back(carrier, operand);
    }
    pass(carrier);
    operands.append(dynamicExtents(rewriter, loc, carrierOf(type), extents));
  }

  TypeRange types = call.getResultTypes();
  bool returnsScalar = types.size() == 1 && types[0].isIntOrIndexOrFloat();
  SmallVector<Value> results;
  for (Type type : returnsScalar ? TypeRange() : types)
    pass(results.emplace_back(allocate(rewriter, loc, carrierOf(type), {})));
  auto lowered =
      func::CallOp::create(rewriter, loc, call.getCallee(),
                           returnsScalar ? types : TypeRange(), operands);
  for (auto [carrier, operand] : copiesBack)
    memref::CopyOp::create(rewriter, loc, carrier, operand);
  for (auto [result, type] : llvm::zip(results, types))
    result = readFrom(rewriter, loc, result, type);
  llvm::append_range(results, lowered.getResults());
  rewriter.replaceOp(call, results);
  callee.removeArgAttrsAttr();
  callee.removeResAttrsAttr();
  callee.setType(lowered.getCalleeType());
}

} // namespace

LogicalResult lowerSignatures(ModuleOp module, Compilation &compilation) {
  SymbolTable symbols(module);
  for (auto function : hostFunctions(module)) {
    function.walk([&](func::CallOp call) {
      lowerCall(call, symbols.lookup<func::FuncOp>(call.getCallee()));
    });
    EntryLowering(function).run(entryOf(function, compilation.program));
  }
  return success();
}

} // namespace kiln::host
