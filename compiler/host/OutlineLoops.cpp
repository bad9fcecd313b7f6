#include "compiler/base/DeadOps.h"
#include "compiler/base/Location.h"
#include "compiler/dialect/KilnOps.h"
#include "compiler/host/Buffers.h"
#include "compiler/host/ControlFlow.h"
#include "compiler/host/Passes.h"
#include "compiler/host/Splitting.h"
#include "compiler/host/Upstream.h"

#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace kiln::host {
namespace {

/// What a loop nest needs from the function around it.
struct Captures {
  /// Constants and strided views, which the kernel repeats. Operands first.
  SetVector<Operation *> repeated;
  /// Dense buffers and scalars.
  SetVector<Value> passed;

  /// Returns false if `value` fits no slot of a launch.
  bool add(Value value) {
    Operation *op = value.getDefiningOp();
    if (repeated.contains(op))
      return true;
    bool isConstant = op && op->hasTrait<OpTrait::ConstantLike>();
    if (!isConstant &&
        (isDense(value) || value.getType().isIntOrIndexOrFloat())) {
      passed.insert(value);
      return true;
    }
    if (!op || !(isConstant || viewedBy(value)) ||
        !llvm::all_of(op->getOperands(), [&](Value in) { return add(in); }))
      return false;
    repeated.insert(op);
    return true;
  }
};

SetVector<Value> valuesUsedBy(Operation *nest) {
  SetVector<Value> used(nest->operand_begin(), nest->operand_end());
  getUsedValuesDefinedAbove(nest->getRegions(), used);
  return used;
}

std::optional<Captures> capturesOf(Operation *nest) {
  Captures captures;
  for (Value value : valuesUsedBy(nest))
    if (!captures.add(value))
      return std::nullopt;
  return captures;
}

/// The roots of the buffers that `nest` may write.
SetVector<Value> rootsWrittenBy(Operation *nest) {
  SetVector<Value> roots;
  nest->walk([&](Operation *op) {
    for (Value operand : op->getOperands())
      if (isa<MemRefType>(operand.getType()) &&
          hasEffect<MemoryEffects::Write>(op, operand))
        roots.insert(rootOf(operand));
  });
  return roots;
}

bool isLoopNest(Operation *op) {
  return isa<linalg::LinalgOp, memref::CopyOp, scf::ForOp, scf::WhileOp,
             scf::ParallelOp>(op);
}

bool needsHost(Operation *op) {
  return isa<LaunchOp, DataOp, memref::AllocOp, func::CallOp>(op);
}

/// Lets a nest that gives values, or takes vectors, be a kernel too: puts it in
/// a region that passes those through buffers, and returns that.
Operation *passThroughBuffers(Operation *nest) {
  SetVector<Value> used = valuesUsedBy(nest);
  used.remove_if([](Value value) {
    return isa<MemRefType>(value.getType()) || Captures().add(value);
  });
  if (llvm::any_of(nest->getResultTypes(), llvm::IsaPred<MemRefType>) ||
      (used.empty() && nest->use_empty()))
    return nest;
  OpBuilder builder(nest);
  Location loc = nest->getLoc();
  auto region = scf::ExecuteRegionOp::create(builder, loc, TypeRange());
  builder.createBlock(&region.getRegion());
  nest->moveBefore(scf::YieldOp::create(builder, loc));
  auto pass = [&](Value value, bool isResult) {
    builder.setInsertionPoint(region);
    Value buffer = memref::AllocOp::create(
        builder, loc, MemRefType::get({}, value.getType()));
    if (isResult)
      builder.setInsertionPointAfter(nest);
    Operation *store = memref::StoreOp::create(builder, loc, value, buffer);
    builder.setInsertionPoint(isResult ? region->getNextNode() : nest);
    value.replaceUsesWithIf(
        memref::LoadOp::create(builder, loc, buffer), [&](OpOperand &use) {
          return isResult ? use.getOwner() != store
                          : nest->isAncestor(use.getOwner());
        });
  };
  for (Value value : used)
    pass(value, /*isResult=*/false);
  for (Value result : nest->getResults())
    if (!result.use_empty())
      pass(result, /*isResult=*/true);
  return region;
}

/// Moves a slice's static offset into its address, so that copies of equal
/// slices share a kernel, and those of contiguous ones need none.
void rebaseSlice(OpOperand &use) {
  auto slice = use.get().getDefiningOp<memref::SubViewOp>();
  if (!slice || !isDense(slice.getSource()))
    return;
  MemRefType type = slice.getType();
  auto [strides, offset] = type.getStridesAndOffset();
  if (!type.hasStaticShape() || ShapedType::isDynamic(offset) ||
      ShapedType::isDynamicShape(strides))
    return;
  OpBuilder builder(use.getOwner());
  Location loc = slice.getLoc();
  Value bytes = arith::ConstantIndexOp::create(
      builder, loc, offset * int64_t(storageBytes(type.getElementType())));
  use.set(ViewOp::create(builder, loc, denseType(type), slice.getSource(),
                         bytes, ValueRange()));
  if (memref::isStaticShapeAndContiguousRowMajor(type))
    return;
  MemRefType strided = MemRefType::Builder(type).setLayout(
      StridedLayoutAttr::get(type.getContext(), 0, strides));
  use.set(memref::ReinterpretCastOp::create(builder, loc, strided, use.get(), 0,
                                            type.getShape(), strides));
}

class Outliner {
public:
  Outliner(ModuleOp module, bool splits)
      : module(module), symbols(module), splits(splits) {}

  void outlineIn(func::FuncOp function);
  void recordLines();

private:
  void launchCopy(memref::CopyOp copy);
  void launch(Operation *nest, const Captures &captures);
  func::FuncOp makeKernel(Operation *nest, const Captures &captures,
                          ArrayRef<Value> slots, ArrayRef<Value> outputs,
                          const std::optional<Split> &split);
  func::FuncOp share(func::FuncOp kernel);

  ModuleOp module;
  SymbolTable symbols;
  bool splits;
  llvm::StringMap<func::FuncOp> kernelsByText;
  llvm::MapVector<Operation *, std::set<int32_t>> lines;
};

void Outliner::launchCopy(memref::CopyOp copy) {
  OpBuilder builder(copy);
  Location loc = copy.getLoc();
  SmallVector<OpFoldResult> factors = extentsOf(builder, loc, copy.getSource());
  factors.push_back(builder.getIndexAttr(
      storageBytes(getElementTypeOrSelf(copy.getSource()))));
  Value bytes = productOf(builder, loc, factors);
  Value one = arith::ConstantIndexOp::create(builder, loc, 1);
  Value zero = arith::ConstantIndexOp::create(builder, loc, 0);
  LaunchOp::create(builder, loc, TypeRange(), "kiln_rt_copy", bytes, one, zero,
                   copy.getSource(), copy.getTarget(), /*update=*/false,
                   ArrayAttr());
}

/// The kernel takes one argument for each of `slots`: the extents of the
/// buffers, and then all that is passed. Its first and last unit follow.
func::FuncOp Outliner::makeKernel(Operation *nest, const Captures &captures,
                                  ArrayRef<Value> slots,
                                  ArrayRef<Value> outputs,
                                  const std::optional<Split> &split) {
  OpBuilder builder(nest->getContext());
  Location loc = nest->getLoc();
  SmallVector<Type> types = llvm::map_to_vector(slots, [&](Value slot) -> Type {
    return isDense(slot) ? addressType(builder.getContext()) : slot.getType();
  });
  types.append(2, builder.getIndexType());
  auto kernel =
      func::FuncOp::create(loc, "loops", builder.getFunctionType(types, {}));
  kernel.setPrivate();
  builder.setInsertionPointToStart(kernel.addEntryBlock());

  IRMapping mapping;
  ValueRange extents = kernel.getArguments();
  size_t first = slots.size() - captures.passed.size();
  for (size_t i = first; i < slots.size(); ++i) {
    Value argument = kernel.getArgument(i);
    if (auto type = dyn_cast<MemRefType>(slots[i].getType())) {
      size_t count = type.getNumDynamicDims();
      argument = ViewOp::create(builder, loc, type, argument, Value(),
                                extents.take_front(count));
      extents = extents.drop_front(count);
      auto conflicts = [&](Value other) {
        return other != slots[i] && isDense(other) &&
               mayOverlap(rootOf(other), rootOf(slots[i]));
      };
      if (llvm::none_of(i < slots.size() - outputs.size() ? outputs : slots,
                        conflicts))
        kernel.setArgAttr(i, kNoAliasAttr, builder.getUnitAttr());
    }
    mapping.map(slots[i], argument);
  }
  for (Operation *op : captures.repeated)
    builder.clone(*op, mapping);
  Operation *copy = builder.clone(*nest, mapping);
  func::ReturnOp::create(builder, loc);
  if (split)
    keepUnits(copy, *split, kernel.getArgument(slots.size()),
              kernel.getArguments().back());
  return kernel;
}

func::FuncOp Outliner::share(func::FuncOp kernel) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  kernel.print(stream, OpPrintingFlags().useLocalScope().assumeVerified());
  func::FuncOp &shared = kernelsByText[text];
  if (!shared) {
    shared = kernel;
    kernel.setName(llvm::formatv("loops.{0}", kernelsByText.size() - 1).str());
    symbols.insert(kernel);
  }
  std::set<int32_t> &known = lines[shared];
  kernel.walk([&](Operation *op) {
    if (op->hasTrait<OpTrait::ConstantLike>())
      return;
    if (uint32_t line = sourceLocationOf(op->getLoc()).line)
      known.insert(int32_t(line));
  });
  if (shared != kernel)
    kernel.erase();
  return shared;
}

void Outliner::launch(Operation *nest, const Captures &captures) {
  OpBuilder builder(nest);
  Location loc = nest->getLoc();
  SetVector<Value> written = rootsWrittenBy(nest);
  SmallVector<Value> inputs, outputs;
  for (Value value : captures.passed) {
    bool isWritten = isDense(value) && llvm::any_of(written, [&](Value root) {
                       return mayOverlap(root, rootOf(value));
                     });
    (isWritten ? outputs : inputs).push_back(value);
  }
  SmallVector<Value> slots;
  for (Value value : llvm::concat<Value>(inputs, outputs))
    if (auto type = dyn_cast<MemRefType>(value.getType()))
      slots.append(
          dynamicExtents(builder, loc, type, extentsOf(builder, loc, value)));
  slots.append(inputs);
  slots.append(outputs);

  std::optional<Split> split = splits ? splitForThreads(nest) : std::nullopt;
  func::FuncOp kernel =
      share(makeKernel(nest, captures, slots, outputs, split));
  SmallVector<Attribute> messages;
  kernel.walk(
      [&](cf::AssertOp check) { messages.push_back(check.getMsgAttr()); });
  Value one = arith::ConstantIndexOp::create(builder, loc, 1);
  Value zero = arith::ConstantIndexOp::create(builder, loc, 0);
  LaunchOp::create(builder, loc, TypeRange(), kernel.getName(),
                   split ? split->units : one, split ? split->tasks : one, zero,
                   ValueRange(slots).drop_back(outputs.size()), outputs,
                   /*update=*/true,
                   messages.empty() ? ArrayAttr()
                                    : builder.getArrayAttr(messages));
}

void Outliner::outlineIn(func::FuncOp function) {
  ProgramOrder order(function);
  SmallVector<std::pair<Operation *, bool>> nests;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isLoopNest(op) || holdsOp(op, needsHost))
      return WalkResult::advance();
    nests.emplace_back(op, order.mayRepeat(op));
    return WalkResult::skip();
  });
  for (auto [nest, repeats] : nests) {
    if (isa<memref::CopyOp>(nest))
      llvm::for_each(nest->getOpOperands(), rebaseSlice);
    // In a loop of the host, values are better off in registers.
    if (!repeats)
      nest = passThroughBuffers(nest);
    std::optional<Captures> captures = capturesOf(nest);
    if (!captures || !nest->use_empty())
      continue;
    auto copy = dyn_cast<memref::CopyOp>(nest);
    if (copy && isDense(copy.getSource()) && isDense(copy.getTarget()))
      launchCopy(copy);
    else
      launch(nest, *captures);
    nest->erase();
  }
  eraseDeadOps(function);
}

void Outliner::recordLines() {
  for (auto &[kernel, known] : lines)
    kernel->setAttr(kLinesAttr, DenseI32ArrayAttr::get(module.getContext(),
                                                       llvm::to_vector(known)));
}

} // namespace

LogicalResult outlineLoops(ModuleOp module, Compilation &compilation) {
  Outliner outliner(module, compilation.options.optimize);
  for (func::FuncOp function : hostFunctions(module))
    outliner.outlineIn(function);
  outliner.recordLines();
  return success();
}

} // namespace kiln::host
