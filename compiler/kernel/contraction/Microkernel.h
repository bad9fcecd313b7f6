#ifndef KILN_COMPILER_KERNEL_CONTRACTION_MICROKERNEL_H
#define KILN_COMPILER_KERNEL_CONTRACTION_MICROKERNEL_H

#include "compiler/kernel/contraction/Tile.h"

namespace kiln {

/// One loop of a contraction's depth, as the left factor lies in memory.
struct DepthLevel {
  Expr extent, stride;
};

/// What one tile reads and writes.
struct TileOperands {
  /// Where each row of the left factor starts.
  SmallVector<Place, 8> rows;
  /// Outermost first. The last has a stride of 1.
  SmallVector<DepthLevel, 3> depth;
  Place panel;
  /// How many of the panel's vectors to compute.
  int64_t vectors;
  Place sums;
  Expr sumsStride;
  /// If not null, tells whether to start from what `sums` holds, or from zero.
  Expr accumulates;
  /// If not 0, each step prefetches this many bytes more, from `ahead` on,
  /// whose position is in bytes.
  int64_t prefetchBytes = 0;
  Place ahead;
};

/// Adds a call of the microkernel that computes such tiles, or else its body.
void addTile(KernelBuilder &builder, const Tile &tile, TileOperands operands);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_CONTRACTION_MICROKERNEL_H
