#include "compiler/host/Buffers.h"
#include "compiler/host/ControlFlow.h"
#include "compiler/host/Passes.h"
#include "compiler/host/Upstream.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;

namespace kiln::host {
namespace {

/// How many buffers one search may look at, which keeps the pass linear.
constexpr size_t kMostVisits = 1024;

/// The extent that all buffers which may reach `dim` were made with, or null.
OpFoldResult soleExtent(memref::DimOp dim) {
  SetVector<std::pair<Value, int64_t>> seen;
  seen.insert({dim.getSource(), *dim.getConstantIndex()});
  OpBuilder builder(dim.getContext());
  OpFoldResult sole;
  for (size_t next = 0; next < seen.size(); ++next) {
    if (seen.size() > kMostVisits)
      return {};
    auto [buffer, index] = seen[next];
    SmallVector<Value> choices = incomingValues(buffer);
    for (Value choice : choices)
      seen.insert({choice, index});
    if (!choices.empty())
      continue;

    builder.setInsertionPointAfterValue(buffer);
    OpFoldResult extent = extentOf(builder, dim.getLoc(), buffer, index);
    if (auto value = dyn_cast<Value>(extent)) {
      auto other = value.getDefiningOp<memref::DimOp>();
      if (other && other.getConstantIndex() && other.getSource() != buffer) {
        seen.insert({other.getSource(), *other.getConstantIndex()});
        continue;
      }
      extent = getAsOpFoldResult(value);
    }
    if (sole && !isEqualConstantIntOrValue(sole, extent))
      return {};
    sole = extent;
  }
  return sole;
}

void resolveIn(func::FuncOp function) {
  SmallVector<memref::DimOp> dims;
  function.walk([&](memref::DimOp dim) {
    std::optional<int64_t> index = dim.getConstantIndex();
    if (index && *index >= 0 &&
        *index < cast<MemRefType>(dim.getSource().getType()).getRank())
      dims.push_back(dim);
  });
  DominanceInfo dominance(function);
  for (memref::DimOp dim : dims) {
    OpFoldResult extent = soleExtent(dim);
    if (!extent)
      continue;
    OpBuilder builder(dim);
    Value value =
        getValueOrCreateConstantIndexOp(builder, dim.getLoc(), extent);
    // A size that is computed anew in a loop may be an earlier iteration's.
    Value buffer = dim.getSource();
    bool isCurrent =
        isa<Attribute>(extent) || incomingValues(buffer).empty() ||
        dominance.properlyDominates(
            value, buffer.getDefiningOp() ? buffer.getDefiningOp()
                                          : &buffer.getParentBlock()->front());
    if (isCurrent && (value.getParentBlock() != buffer.getParentBlock() ||
                      !isa<BlockArgument>(buffer)))
      dim.replaceAllUsesWith(value);
  }
  eraseDeadOps(function);
}

} // namespace

LogicalResult resolveBufferExtents(ModuleOp module, Compilation &) {
  llvm::for_each(module.getOps<func::FuncOp>(), resolveIn);
  return success();
}

} // namespace kiln::host
