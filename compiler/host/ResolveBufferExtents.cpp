#include "compiler/base/DeadOps.h"
#include "compiler/host/Buffers.h"
#include "compiler/host/ControlFlow.h"
#include "compiler/host/Extents.h"
#include "compiler/host/Passes.h"
#include "compiler/host/Upstream.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;

namespace kiln::host {
namespace {

/// How many values one search may look at, which keeps compiles linear.
constexpr size_t kMostVisits = 256;
/// In place of a dimension, for a value that is a number itself.
constexpr int64_t kItself = -1;

bool namesDimension(memref::DimOp dim) {
  std::optional<int64_t> index = dim.getConstantIndex();
  return index && *index >= 0 &&
         *index < cast<MemRefType>(dim.getSource().getType()).getRank();
}

void resolveIn(func::FuncOp function) {
  SmallVector<memref::DimOp> dims;
  function.walk([&](memref::DimOp dim) {
    if (namesDimension(dim))
      dims.push_back(dim);
  });
  DominanceInfo dominance(function);
  for (memref::DimOp dim : dims) {
    OpBuilder builder(dim);
    OpFoldResult stated = extentOf(builder, dim.getLoc(), dim.getSource(),
                                   *dim.getConstantIndex());
    Value direct =
        getValueOrCreateConstantIndexOp(builder, dim.getLoc(), stated);
    dim.replaceAllUsesWith(direct);
    if (!direct.getDefiningOp<memref::DimOp>())
      continue;
    SmallVector<OpFoldResult> extents = possibleValues(direct);
    if (extents.size() != 1)
      continue;
    // A size that a loop computes anew may be that of an earlier iteration.
    auto value = dyn_cast<Value>(extents[0]);
    if (value && (value.getParentBlock() != &function.front() ||
                  !dominance.properlyDominates(value, direct.getDefiningOp())))
      continue;
    direct.replaceAllUsesWith(
        getValueOrCreateConstantIndexOp(builder, dim.getLoc(), extents[0]));
  }
  eraseDeadOps(function);
}

} // namespace

SmallVector<OpFoldResult> possibleValues(Value number) {
  SetVector<std::pair<Value, int64_t>> seen;
  seen.insert({number, kItself});
  OpBuilder builder(number.getContext());
  SmallVector<OpFoldResult> found;
  auto add = [&](OpFoldResult one) {
    if (!llvm::is_contained(found, one))
      found.push_back(one);
  };
  for (size_t next = 0; next < seen.size(); ++next) {
    if (seen.size() > kMostVisits)
      return {};
    auto [value, index] = seen[next];
    // A select of numbers is a value like any other.
    SmallVector<Value> choices;
    if (index != kItself || !value.getDefiningOp<arith::SelectOp>())
      choices = incomingValues(value);
    for (Value choice : choices)
      seen.insert({choice, index});
    if (!choices.empty())
      continue;
    if (index == kItself) {
      auto dim = value.getDefiningOp<memref::DimOp>();
      if (dim && namesDimension(dim))
        seen.insert({dim.getSource(), *dim.getConstantIndex()});
      else
        add(getAsOpFoldResult(value));
      continue;
    }
    builder.setInsertionPointAfterValue(value);
    OpFoldResult extent = extentOf(builder, value.getLoc(), value, index);
    auto size = dyn_cast<Value>(extent);
    auto dim = size ? size.getDefiningOp<memref::DimOp>() : nullptr;
    if (size && (!dim || dim.getSource() != value))
      seen.insert({size, kItself});
    else
      add(extent);
  }
  return found;
}

LogicalResult resolveBufferExtents(ModuleOp module, Compilation &) {
  llvm::for_each(module.getOps<func::FuncOp>(), resolveIn);
  return success();
}

} // namespace kiln::host
