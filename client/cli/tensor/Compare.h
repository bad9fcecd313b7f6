#ifndef KILN_CLIENT_CLI_TENSOR_COMPARE_H
#define KILN_CLIENT_CLI_TENSOR_COMPARE_H

#include "client/cli/tensor/Tensor.h"

#include <optional>

namespace kiln::cli {

/// A float may be off by `absolute + relative * |expected|`.
struct Tolerance {
  /// Unset is 1e-4, or 1e-2 for floats of two bytes.
  std::optional<double> relative;
  /// Unset is `relative` times the mean size of the finite expected values.
  std::optional<double> absolute;
};

/// Says how `found` differs from `expected`, or nothing if they agree.
/// Integers must be equal, and so must the places of NaNs and infinities.
std::optional<std::string> describeMismatch(const Tensor &found,
                                            const Tensor &expected,
                                            const Tolerance &tolerance);

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_TENSOR_COMPARE_H
