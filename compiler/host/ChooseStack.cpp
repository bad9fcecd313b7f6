#include "compiler/dialect/KilnOps.h"
#include "compiler/host/Buffers.h"
#include "compiler/host/ControlFlow.h"
#include "compiler/host/Passes.h"
#include "compiler/host/Remarks.h"

using namespace mlir;

namespace kiln::host {
namespace {

constexpr uint64_t kLargestStackBuffer = 4096;
constexpr uint64_t kStackAlignment = 16;

/// Whether one place on the stack serves every run of the allocation, and is of
/// any use: a launch table would reach the workspace more cheaply.
bool suitsStack(Value buffer, bool repeats) {
  return llvm::all_of(buffer.getUsers(), [&](Operation *user) {
    if (isa<LaunchOp, RegionBranchOpInterface>(user) ||
        user->hasTrait<OpTrait::IsTerminator>())
      return false;
    if (isa<linalg::LinalgOp, memref::CopyOp>(user))
      return repeats;
    return llvm::all_of(user->getResults(), [&](Value result) {
      return !isa<MemRefType>(result.getType()) ||
             (viewedBy(result) && suitsStack(result, repeats));
    });
  });
}

void chooseIn(func::FuncOp function, uint64_t budget, Remarks remarks) {
  ProgramOrder order(function);
  SmallVector<memref::AllocOp> chosen;
  function.walk([&](memref::AllocOp alloc) {
    MemRefType type = alloc.getType();
    uint64_t elementBytes = storageBytes(type.getElementType());
    if (!type.hasStaticShape() || elementBytes > kStackAlignment)
      return;
    uint64_t bytes =
        llvm::alignTo(type.getNumElements() * elementBytes, kStackAlignment);
    if (bytes > std::min(budget, kLargestStackBuffer) ||
        !suitsStack(alloc, order.mayRepeat(alloc)))
      return;
    budget -= bytes;
    chosen.push_back(alloc);
    if (alloc->hasAttr(kWasAllocaAttr) && order.mayRepeat(alloc))
      remarks.add("hoisted", alloc, "an alloca has left its loop");
  });
  for (memref::AllocOp alloc : chosen) {
    IRRewriter rewriter(alloc);
    rewriter.replaceOpWithNewOp<memref::AllocaOp>(
        alloc, alloc.getType(), rewriter.getI64IntegerAttr(kStackAlignment));
  }
}

} // namespace

LogicalResult chooseStack(ModuleOp module, Compilation &compilation) {
  // The rest of the limit is for spills, and for the kernels that are launched.
  uint64_t budget =
      compilation.leanness ? 0 : compilation.options.stackLimit / 4;
  for (func::FuncOp function : hostFunctions(module))
    chooseIn(function, budget, {function, compilation.program});
  return success();
}

} // namespace kiln::host
