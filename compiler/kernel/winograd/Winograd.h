#ifndef KILN_COMPILER_KERNEL_WINOGRAD_WINOGRAD_H
#define KILN_COMPILER_KERNEL_WINOGRAD_WINOGRAD_H

#include "compiler/kernel/schedule/KernelBuilder.h"
#include "compiler/kernel/schedule/Stage.h"

namespace kiln {

/// Makes the stage the whole kernel, if it is a convolution that Winograd's
/// method speeds up. A tile whose pixels differ widely in size, or that is not
/// finite, is computed the plain way at run time, since the method would spread
/// its error.
bool scheduleWinograd(KernelBuilder &builder, const Stage &stage);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_WINOGRAD_WINOGRAD_H
