#ifndef KILN_COMPILER_KERNEL_CONTRACTION_SCALES_H
#define KILN_COMPILER_KERNEL_CONTRACTION_SCALES_H

#include "compiler/kernel/schedule/KernelBuilder.h"
#include "compiler/kernel/schedule/Stage.h"

namespace kiln {

/// Where a weighted sum is then scaled and shifted by constants, as by a bias
/// or a batch norm, scales the weights instead and starts the sum at the shift.
Stage foldScales(KernelBuilder &builder, Stage stage);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_CONTRACTION_SCALES_H
