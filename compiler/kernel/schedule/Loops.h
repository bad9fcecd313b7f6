// The schedule of maps, rows and windows: one loop nest, in vectors.

#ifndef KILN_COMPILER_KERNEL_SCHEDULE_LOOPS_H
#define KILN_COMPILER_KERNEL_SCHEDULE_LOOPS_H

#include "compiler/kernel/schedule/Direction.h"

namespace kiln {

struct LoopPlan {
  Nest nest;
  Direction direction;
};

/// Plans the stage's loops. Its expressions may use variables that the
/// builder's statements have bound.
LoopPlan planLoops(KernelBuilder &builder, Stage stage);

inline void addLoops(KernelBuilder &builder, Stage stage) {
  builder.add(planLoops(builder, std::move(stage)).nest);
}

/// Makes the stage the whole kernel, with units cut from its outer loops.
void scheduleLoops(KernelBuilder &builder, const Stage &stage);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_SCHEDULE_LOOPS_H
