#ifndef KILN_COMPILER_KERNEL_SCHEDULE_PIECES_H
#define KILN_COMPILER_KERNEL_SCHEDULE_PIECES_H

#include "compiler/kernel/schedule/Stage.h"

namespace kiln {

/// Cuts a static map at the edges of a concatenation that it reads, so that no
/// piece tests which part it is in. Gives nothing if there is no such edge.
SmallVector<Stage> cutAtEdges(const Stage &stage);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_SCHEDULE_PIECES_H
