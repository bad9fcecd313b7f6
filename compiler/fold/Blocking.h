// Cuts a formula's points into blocks that read and write whole cache lines.

#ifndef KILN_COMPILER_FOLD_BLOCKING_H
#define KILN_COMPILER_FOLD_BLOCKING_H

#include "compiler/fold/Evaluate.h"

namespace kiln::fold {

struct Axis {
  Expr var;
  int64_t extent;
  /// How much of the extent a block spans.
  int64_t tile = 1;
  /// How far a step moves in the output, and in the largest input. The latter
  /// is 0 if that input does not move.
  double writeStride = 0, readStride = 0;
};

/// One axis for each var, by falling `writeStride`.
SmallVector<Axis> chooseBlocks(const Formula &formula);

} // namespace kiln::fold

#endif // KILN_COMPILER_FOLD_BLOCKING_H
