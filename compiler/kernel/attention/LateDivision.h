#ifndef KILN_COMPILER_KERNEL_ATTENTION_LATEDIVISION_H
#define KILN_COMPILER_KERNEL_ATTENTION_LATEDIVISION_H

#include "compiler/kernel/attention/Attention.h"
#include "compiler/kernel/schedule/Softmax.h"

namespace kiln {

/// Weights that are a softmax of the scores need not be divided by their sum:
/// the far fewer results can be instead.
struct LateDivision {
  /// Of one load of a score.
  Softmax softmax;
  /// A power of two that the values are divided by, so that sums under
  /// undivided weights overflow no sooner than the program's.
  Expr headroom;
};

std::optional<LateDivision> matchLateDivision(const Attention &attention);

} // namespace kiln

#endif // KILN_COMPILER_KERNEL_ATTENTION_LATEDIVISION_H
