#ifndef KILN_COMPILER_KERNEL_WINOGRAD_CONVOLUTION_H
#define KILN_COMPILER_KERNEL_WINOGRAD_CONVOLUTION_H

#include "compiler/kernel/contraction/Contraction.h"
#include "compiler/kernel/schedule/KernelBuilder.h"
#include "compiler/kernel/schedule/Stage.h"

#include <array>

namespace kiln {

/// A contraction that is a 3x3 convolution in f32, with unit strides, constant
/// weights and contiguous channels; and how Winograd's method should tile it.
struct Convolution {
  Contraction contraction;
  /// Each is vertical, and then horizontal.
  std::array<Expr, 2> pixel, tap;
  Expr channel, filter;
  /// The other rows, whose tiles share blocks, and what each unit has to
  /// itself.
  Exprs images, batch;
  /// The side of a tile of results.
  int64_t side = 0;
  double cycles = 0;

  int64_t tilesAlong(int axis) const {
    return llvm::divideCeil(extentOf(pixel[axis])->value, side);
  }
};

/// Nothing unless the stage is such a convolution, and the method would be
/// faster.
std::optional<Convolution> matchWinograd(KernelBuilder &builder,
                                         const Stage &stage);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_WINOGRAD_CONVOLUTION_H
