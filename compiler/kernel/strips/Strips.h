#ifndef KILN_COMPILER_KERNEL_STRIPS_STRIPS_H
#define KILN_COMPILER_KERNEL_STRIPS_STRIPS_H

#include "compiler/kernel/schedule/KernelBuilder.h"
#include "compiler/kernel/schedule/Stage.h"

namespace kiln {

/// A contraction or a map, a window over its result, and perhaps a contraction
/// of that; such as a pointwise, a depthwise and a pointwise convolution. Each
/// stage computes one row of an image. A stage that another reads stores just
/// that row, and a load of it takes the position in the row, and then the row.
struct Strips {
  /// The images and then the row, which the last two stages use.
  Exprs outer;
  /// The row that `source` computes.
  Expr sourceRow;
  Stage source, window;
  std::optional<Stage> last;
  int64_t sourceRowSize, windowRowSize;
  /// Row `r` of the window reads `height` rows from `r * stride + top` on.
  int64_t stride, top, height;
  /// If not null, what the window reads outside the source.
  Expr border;
};

/// Makes it the whole kernel. A unit is one row, and each thread keeps only the
/// few rows that the window covers, so that they stay in cache.
void scheduleStrips(KernelBuilder &builder, const Strips &strips);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_STRIPS_STRIPS_H
