#include "compiler/host/Buffers.h"
#include "compiler/host/Extents.h"
#include "compiler/host/Ownership.h"
#include "compiler/host/Passes.h"
#include "compiler/host/Upstream.h"

#include "mlir/Dialect/Linalg/Utils/Utils.h"

using namespace mlir;

namespace kiln::host {
namespace {

bool hasDynamicExtent(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped && !shaped.hasStaticShape();
}

void returnExtents(func::FuncOp function) {
  Type resultType;
  function.walk([&](func::ReturnOp exit) {
    OpBuilder builder(exit);
    Location loc = exit.getLoc();
    SmallVector<Value> extents;
    for (Value result : exit.getOperands())
      if (auto type = dyn_cast<ShapedType>(result.getType()))
        for (int64_t dim = 0; dim < type.getRank(); ++dim)
          if (type.isDynamicDim(dim))
            extents.push_back(
                linalg::createOrFoldDimOp(builder, loc, result, dim));
    Value all = tensor::FromElementsOp::create(builder, loc, extents);
    exit->setOperands(all);
    resultType = all.getType();
  });
  function.removeResAttrsAttr();
  function.setType(FunctionType::get(
      function.getContext(), function.getArgumentTypes(),
      resultType
          ? resultType
          : RankedTensorType::get({0}, IndexType::get(function.getContext()))));
}

/// Erases the ops that no result depends on. The asserts that stand in the
/// function's own blocks stay, and writes do only if `keepWrites`.
void eraseDeadWork(func::FuncOp function, bool keepWrites) {
  for (Block &block : llvm::reverse(function.getBody()))
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
      if (op.use_empty() && !isa<cf::AssertOp>(op) && &op != &block.back() &&
          !(keepWrites && holdsOp(&op, mayWriteMemory)))
        op.erase();
}

bool readsMemory(Operation *op) {
  return isa<func::CallOp>(op) || hasEffect<MemoryEffects::Read>(op);
}

void copyMemrefArguments(func::FuncOp function) {
  OpBuilder builder = OpBuilder::atBlockBegin(&function.front());
  for (BlockArgument argument : function.getArguments()) {
    Type type = argument.getType();
    if (!isa<MemRefType>(type))
      continue;
    SmallVector<OpOperand *> uses =
        llvm::to_vector(llvm::make_pointer_range(argument.getUses()));
    Value copy = builder.createOrFold<memref::CastOp>(
        argument.getLoc(), type,
        copyOf(builder, argument.getLoc(), type, argument));
    for (OpOperand *use : uses)
      use->set(copy);
  }
}

func::FuncOp shapesOf(func::FuncOp entry) {
  func::FuncOp whole = entry.clone();
  returnExtents(whole);
  resolveExtents(whole);
  func::FuncOp pure = whole.clone();
  eraseDeadWork(pure, /*keepWrites=*/false);
  if (!holdsOp(pure, readsMemory)) {
    whole.erase();
    return pure;
  }
  // An extent may depend on what the function stored before.
  pure.erase();
  eraseDeadWork(whole, /*keepWrites=*/true);
  if (holdsOp(whole, mayWriteMemory))
    copyMemrefArguments(whole);
  return whole;
}

} // namespace

LogicalResult addResultShapes(ModuleOp module, Compilation &) {
  SymbolTable symbols(module);
  for (auto entry : llvm::to_vector(module.getOps<func::FuncOp>())) {
    if (entry.isExternal() ||
        llvm::none_of(entry.getResultTypes(), hasDynamicExtent))
      continue;
    func::FuncOp shapes = shapesOf(entry);
    shapes.setName((entry.getName() + ".shapes").str());
    if (Attribute index = shapes->removeAttr(kEntryAttr))
      shapes->setAttr(kShapesAttr, index);
    symbols.insert(shapes);
  }
  return success();
}

} // namespace kiln::host
