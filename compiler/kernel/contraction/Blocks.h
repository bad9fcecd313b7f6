#ifndef KILN_COMPILER_KERNEL_CONTRACTION_BLOCKS_H
#define KILN_COMPILER_KERNEL_CONTRACTION_BLOCKS_H

#include "compiler/kernel/contraction/Contraction.h"
#include "compiler/kernel/schedule/KernelBuilder.h"

namespace kiln {

/// Makes the contraction the whole kernel. A unit is one block of rows by one
/// group of panels, sized to stay in cache.
void scheduleContraction(KernelBuilder &builder, Contraction contraction,
                         const Store &store);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_CONTRACTION_BLOCKS_H
