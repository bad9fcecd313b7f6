#ifndef KILN_COMPILER_HOST_STACKING_H
#define KILN_COMPILER_HOST_STACKING_H

#include "compiler/host/ControlFlow.h"

namespace kiln::host {

/// A buffer to place: when it is live, and its size or a guess at that.
struct Tenant {
  ProgramOrder::Span life;
  double bytes = 0;
};

/// A buffer starts where the highest of those `below` it ends, or at 0. That
/// keeps live buffers apart whatever their sizes turn out to be.
struct Layer {
  unsigned tenant = 0;
  llvm::SmallVector<unsigned> below;
};

/// One layer for each tenant, after the layers of those below it. The lists
/// are linear in all.
std::vector<Layer> stackUp(llvm::ArrayRef<Tenant> tenants);

} // namespace kiln::host

#endif // KILN_COMPILER_HOST_STACKING_H
