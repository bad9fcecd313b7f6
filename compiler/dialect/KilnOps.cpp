#include "compiler/dialect/KilnOps.h"

using namespace mlir;

#include "compiler/dialect/KilnDialect.cpp.inc"

#define GET_OP_CLASSES
#include "compiler/dialect/KilnOps.cpp.inc"

namespace kiln {

void KilnDialect::initialize() {
  addOperations<DataOp, LaunchOp, ReserveOp, ViewOp, WorkspaceOp>();
}

void LaunchOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &input : getInputsMutable())
    if (isa<MemRefType>(input.get().getType()))
      effects.emplace_back(MemoryEffects::Read::get(), &input);
  for (OpOperand &output : getOutputsMutable()) {
    if (!isa<MemRefType>(output.get().getType()))
      continue;
    if (getUpdate())
      effects.emplace_back(MemoryEffects::Read::get(), &output);
    effects.emplace_back(MemoryEffects::Write::get(), &output);
  }
}

} // namespace kiln
