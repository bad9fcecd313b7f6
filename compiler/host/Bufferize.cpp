#include "compiler/dialect/KilnOps.h"
#include "compiler/host/Buffers.h"
#include "compiler/host/Ownership.h"
#include "compiler/host/Passes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

using namespace mlir;

namespace kiln::host {
namespace {

bool isTensor(Type type) { return isa<TensorType>(type); }

Type bufferType(Type type) {
  return isTensor(type) ? denseType(type) : withoutSpace(type);
}

SmallVector<Type> bufferTypes(TypeRange types) {
  return llvm::map_to_vector(types, bufferType);
}

bool passesValuesOn(Operation *op) {
  return isa<scf::ForOp, scf::WhileOp, scf::IfOp, scf::IndexSwitchOp,
             scf::ExecuteRegionOp, scf::YieldOp, scf::ConditionOp,
             memref::AllocaScopeOp, memref::AllocaScopeReturnOp, cf::BranchOp>(
      op);
}

/// Whether no element of the destination `init` survives the op, or is read.
bool overwritesAll(OpOperand &init) {
  if (auto launch = dyn_cast<LaunchOp>(init.getOwner()))
    return !launch.getUpdate();
  auto loops = dyn_cast<linalg::LinalgOp>(init.getOwner());
  return loops && !loops.payloadUsesValueFromOperand(&init) &&
         loops.getMatchingIndexingMap(&init).isPermutation();
}

/// Gives each conditional edge that passes tensors a block of its own, so that
/// a copy for it runs only when that edge is taken.
void splitEdges(BranchOpInterface branch) {
  OpBuilder builder(branch.getContext());
  for (unsigned edge = 0; edge < branch->getNumSuccessors(); ++edge) {
    SuccessorOperands passed = branch.getSuccessorOperands(edge);
    if (llvm::none_of(passed.getForwardedOperands().getTypes(), isTensor))
      continue;
    Block *target = branch->getSuccessor(edge);
    branch->setSuccessor(builder.createBlock(target), edge);
    cf::BranchOp::create(builder, branch.getLoc(), target,
                         passed.getForwardedOperands());
    passed.erase(0, passed.size());
  }
}

class Bufferizer {
public:
  Bufferizer(func::FuncOp function, ConstantPool &constants)
      : order(function), ownership(order), constants(constants),
        builder(function.getContext()), loc(function.getLoc()) {}

  LogicalResult run();

private:
  Value bufferOf(Value value);
  Value take(OpOperand &use, bool keepContents = true);
  SmallVector<OpFoldResult> extentsAfter(Operation *reshape);
  Value sliceOf(Value buffer, OffsetSizeAndStrideOpInterface slice, Type type);
  SmallVector<Value> rebuild(Operation *op);
  SmallVector<Value> rebuildCall(func::CallOp call);
  std::optional<Value> rewriteTensorOp(Operation *op);
  std::optional<Value> rewriteAccess(Operation *op, Type type);
  std::optional<Value> rewriteBufferizationOp(Operation *op);
  LogicalResult rewrite(Operation *op);

  ProgramOrder order;
  Ownership ownership;
  ConstantPool &constants;
  OpBuilder builder;
  Location loc;
  DenseMap<Value, Value> buffers;
  /// Casts of the tensors that stay, and change their type in the end.
  SmallVector<Operation *> standIns;
  SmallVector<Operation *> replaced;
};

Value Bufferizer::bufferOf(Value value) {
  if (!isTensor(value.getType()))
    return value;
  Value &buffer = buffers[value];
  if (!buffer) {
    OpBuilder after(value.getContext());
    after.setInsertionPointAfterValue(value);
    standIns.push_back(UnrealizedConversionCastOp::create(
        after, loc, denseType(value.getType()), value));
    buffer = standIns.back()->getResult(0);
  }
  return buffer;
}

/// A buffer that the op of `use` may overwrite, and that its result then owns.
Value Bufferizer::take(OpOperand &use, bool keepContents) {
  Value buffer = bufferOf(use.get());
  // A new buffer starts its life later than an old one would.
  if (!keepContents || ownership.isUndefined(use.get()))
    return allocate(builder, loc, buffer.getType(),
                    extentsOf(builder, loc, buffer));
  if (ownership.isLastUse(use))
    return buffer;
  return copyOf(builder, loc, buffer.getType(), buffer);
}

SmallVector<OpFoldResult> Bufferizer::extentsAfter(Operation *reshape) {
  auto type = cast<ShapedType>(reshape->getResult(0).getType());
  if (type.hasStaticShape())
    return {};
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(reshape))
    return expand.getMixedOutputShape();
  SmallVector<OpFoldResult> extents;
  if (auto general = dyn_cast<tensor::ReshapeOp>(reshape)) {
    for (int64_t dim = 0; dim < type.getRank(); ++dim) {
      Value at = arith::ConstantIndexOp::create(builder, loc, dim);
      extents.push_back(getValueOrCreateCastToIndexLike(
          builder, loc, builder.getIndexType(),
          memref::LoadOp::create(builder, loc, bufferOf(general.getShape()),
                                 at)));
    }
    return extents;
  }
  SmallVector<OpFoldResult> before =
      extentsOf(builder, loc, bufferOf(reshape->getOperand(0)));
  auto collapse = dyn_cast<tensor::CollapseShapeOp>(reshape);
  if (!collapse)
    return before;
  for (const ReassociationIndices &group : collapse.getReassociationIndices())
    extents.push_back(productOf(
        builder, loc, ArrayRef(before).slice(group[0], group.size())));
  return extents;
}

Value Bufferizer::sliceOf(Value buffer, OffsetSizeAndStrideOpInterface slice,
                          Type type) {
  SmallVector<OpFoldResult> offsets = slice.getMixedOffsets();
  SmallVector<OpFoldResult> sizes = slice.getMixedSizes();
  SmallVector<OpFoldResult> strides = slice.getMixedStrides();
  MemRefType viewType = memref::SubViewOp::inferRankReducedResultType(
      cast<ShapedType>(type).getShape(), cast<MemRefType>(buffer.getType()),
      offsets, sizes, strides);
  return memref::SubViewOp::create(builder, loc, viewType, buffer, offsets,
                                   sizes, strides);
}

/// Repeats an op that also works on memrefs. Each tensor result is the update
/// of a destination operand.
SmallVector<Value> Bufferizer::rebuild(Operation *op) {
  auto styled = dyn_cast<DestinationStyleOpInterface>(op);
  SmallVector<Value> operands, results;
  for (OpOperand &use : op->getOpOperands()) {
    bool updates =
        isTensor(use.get().getType()) &&
        (styled ? styled.isDpsInit(&use) : isa<vector::ScatterOp>(op));
    operands.push_back(updates ? take(use, !overwritesAll(use))
                               : bufferOf(use.get()));
    if (updates)
      results.push_back(operands.back());
  }
  Operation *copy = builder.insert(Operation::create(
      loc, op->getName(),
      results.empty() ? TypeRange(op->getResultTypes()) : TypeRange(), operands,
      op->getRawDictionaryAttrs(), op->getPropertiesStorage(), {},
      op->getNumRegions()));
  for (auto [from, to] : llvm::zip(op->getRegions(), copy->getRegions()))
    to.takeBody(from);
  llvm::append_range(results, copy->getResults());
  return results;
}

SmallVector<Value> Bufferizer::rebuildCall(func::CallOp call) {
  SmallVector<Value> operands = llvm::map_to_vector(
      call.getOperands(), [&](Value operand) { return bufferOf(operand); });
  return func::CallOp::create(builder, loc, call.getCallee(),
                              bufferTypes(call.getResultTypes()), operands)
      .getResults();
}

/// Returns what replaces the op's result, if it knows the op.
std::optional<Value> Bufferizer::rewriteTensorOp(Operation *op) {
  Type type = op->getNumResults() ? op->getResult(0).getType() : Type();
  if (isTensorReshape(op))
    return viewAs(builder, loc, bufferOf(op->getOperand(0)), type,
                  extentsAfter(op));
  return llvm::TypeSwitch<Operation *, std::optional<Value>>(op)
      .Case([&](arith::ConstantOp constant) {
        return constants.bufferOf(builder, loc,
                                  cast<ElementsAttr>(constant.getValue()));
      })
      .Case([&](DataOp data) -> Value {
        return DataOp::create(builder, loc, denseType(type), data.getSymbol());
      })
      .Case([&](tensor::EmptyOp empty) {
        return allocate(builder, loc, type, empty.getMixedSizes());
      })
      .Case([&](ub::PoisonOp) {
        return allocate(builder, loc, type,
                        SmallVector<OpFoldResult>(denseType(type).getRank(),
                                                  builder.getIndexAttr(0)));
      })
      .Default([&](Operation *) { return rewriteAccess(op, type); });
}

std::optional<Value> Bufferizer::rewriteAccess(Operation *op, Type type) {
  return llvm::TypeSwitch<Operation *, std::optional<Value>>(op)
      .Case([&](tensor::DimOp dim) -> Value {
        return memref::DimOp::create(builder, loc, bufferOf(dim.getSource()),
                                     dim.getIndex());
      })
      .Case([&](tensor::RankOp rank) -> Value {
        return arith::ConstantIndexOp::create(
            builder, loc, rank.getTensor().getType().getRank());
      })
      .Case([&](tensor::ExtractOp read) -> Value {
        return memref::LoadOp::create(builder, loc, bufferOf(read.getTensor()),
                                      read.getIndices());
      })
      .Case([&](tensor::InsertOp write) {
        Value into = take(write.getDestMutable());
        memref::StoreOp::create(builder, loc, write.getScalar(), into,
                                write.getIndices());
        return into;
      })
      .Case([&](tensor::ExtractSliceOp slice) {
        return copyOf(builder, loc, type,
                      sliceOf(bufferOf(slice.getSource()), slice, type));
      })
      .Case([&](tensor::InsertSliceOp slice) {
        Value into = take(slice.getDestMutable());
        memref::CopyOp::create(builder, loc, bufferOf(slice.getSource()),
                               sliceOf(into, slice, slice.getSourceType()));
        return into;
      })
      .Default([&](Operation *) { return rewriteBufferizationOp(op); });
}

std::optional<Value> Bufferizer::rewriteBufferizationOp(Operation *op) {
  using namespace bufferization;
  return llvm::TypeSwitch<Operation *, std::optional<Value>>(op)
      .Case([&](AllocTensorOp alloc) -> Value {
        if (alloc.getCopy())
          return take(alloc.getCopyMutable()[0]);
        return memref::AllocOp::create(builder, loc, denseType(alloc.getType()),
                                       alloc.getDynamicSizes());
      })
      .Case([&](DeallocTensorOp) { return Value(); })
      .Case([&](ToTensorOp read) -> Value {
        if (ownership.borrowsMemref(read))
          return read.getBuffer();
        return copyOf(builder, loc, read.getType(), read.getBuffer());
      })
      .Case([&](ToBufferOp expose) {
        return builder.createOrFold<memref::CastOp>(
            loc, expose.getType(), take(expose.getTensorMutable()));
      })
      .Case([&](MaterializeInDestinationOp write) -> Value {
        if (write->getNumResults()) {
          Value buffer = take(write.getSourceMutable());
          return viewAs(builder, loc, buffer, write.getDest().getType(),
                        extentsOf(builder, loc, buffer));
        }
        memref::CopyOp::create(builder, loc, bufferOf(write.getSource()),
                               write.getDest());
        return Value();
      })
      .Default(std::nullopt);
}

LogicalResult Bufferizer::rewrite(Operation *op) {
  loc = op->getLoc();
  builder.setInsertionPoint(op);
  if (passesValuesOn(op) || isa<func::ReturnOp>(op)) {
    for (OpOperand &use : op->getOpOperands())
      if (isTensor(use.get().getType()))
        use.set(isa<func::ReturnOp>(op) ? bufferOf(use.get()) : take(use));
    return success();
  }

  SmallVector<Value> results;
  if (isa<LaunchOp, linalg::LinalgOp, vector::TransferReadOp,
          vector::TransferWriteOp, vector::GatherOp, vector::ScatterOp>(op))
    results = rebuild(op);
  else if (auto call = dyn_cast<func::CallOp>(op))
    results = rebuildCall(call);
  else if (std::optional<Value> result = rewriteTensorOp(op))
    results = {*result};
  else
    return emitError(loc, "kiln cannot compile '")
           << op->getName() << "' on tensors";
  for (auto [before, after] : llvm::zip(op->getResults(), results))
    if (isTensor(before.getType()))
      buffers[before] = after;
    else
      before.replaceAllUsesWith(after);
  replaced.push_back(op);
  return success();
}

LogicalResult Bufferizer::run() {
  for (Operation *op : order.ops()) {
    if (llvm::any_of(op->getResultTypes(),
                     llvm::IsaPred<UnrankedTensorType, UnrankedMemRefType>))
      return emitError(op->getLoc(), "kiln needs the rank of every value");
    if ((llvm::any_of(op->getOperandTypes(), isTensor) ||
         llvm::any_of(op->getResultTypes(), isTensor)) &&
        failed(rewrite(op)))
      return failure();
  }
  for (Operation *op : llvm::reverse(replaced))
    op->erase();
  for (Operation *standIn : standIns) {
    standIn->replaceAllUsesWith(standIn->getOperands());
    standIn->erase();
  }
  return success();
}

} // namespace

LogicalResult bufferize(ModuleOp module, Compilation &compilation) {
  ConstantPool constants(compilation, "constant");
  for (auto function : module.getOps<func::FuncOp>()) {
    SmallVector<BranchOpInterface> branches;
    function.walk([&](Operation *op) {
      if (isa<cf::CondBranchOp, cf::SwitchOp>(op))
        branches.push_back(cast<BranchOpInterface>(op));
    });
    llvm::for_each(branches, splitEdges);
    if (failed(Bufferizer(function, constants).run()))
      return failure();
    forEachValue(function, [](Value value) {
      value.setType(bufferType(value.getType()));
    });
    function.setType(FunctionType::get(module.getContext(),
                                       bufferTypes(function.getArgumentTypes()),
                                       bufferTypes(function.getResultTypes())));
  }
  return success();
}

} // namespace kiln::host
