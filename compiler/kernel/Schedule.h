// Gives the work of one kernel its family and its schedule.

#ifndef KILN_COMPILER_KERNEL_SCHEDULE_H
#define KILN_COMPILER_KERNEL_SCHEDULE_H

#include "compiler/kernel/schedule/KernelBuilder.h"
#include "compiler/kernel/schedule/Stage.h"

namespace kiln {

/// Fills the builder, which must be new.
void schedule(KernelBuilder &builder, const Stage &stage);

/// Adds stores too small to share among threads, once the builder has a
/// schedule.
void addOnce(KernelBuilder &builder, ArrayRef<Stage> stages);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_SCHEDULE_H
