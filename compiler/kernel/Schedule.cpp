#include "compiler/kernel/Schedule.h"

#include "compiler/expr/Build.h"
#include "compiler/kernel/contraction/Blocks.h"
#include "compiler/kernel/contraction/Scales.h"
#include "compiler/kernel/schedule/Loops.h"
#include "compiler/kernel/winograd/Winograd.h"

namespace kiln {

void schedule(KernelBuilder &builder, const Stage &original) {
  Stage stage =
      foldScales(builder, orderReductions(builder, splitVars(original)));
  if (scheduleWinograd(builder, stage))
    return;
  stage = mergeVars(stage);
  std::optional<Contraction> contraction =
      matchContraction(stage.store.value, stage.vars, builder.constants);
  if (contraction && builder.leanness < kMaxLeanness)
    scheduleContraction(builder, *contraction, stage.store);
  else
    scheduleLoops(builder, stage);
}

void addOnce(KernelBuilder &builder, ArrayRef<Stage> stages) {
  if (stages.empty())
    return;
  builder.when(equal(builder.unit, builder.pool.index(0)), [&] {
    for (const Stage &stage : stages)
      addLoops(builder, stage);
  });
}

} // namespace kiln
