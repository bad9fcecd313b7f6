#ifndef KILN_CLIENT_CLI_TENSOR_SYNTHESIZE_H
#define KILN_CLIENT_CLI_TENSOR_SYNTHESIZE_H

#include "client/cli/tensor/Tensor.h"

namespace kiln::cli {

/// Makes the tensor that `text` describes: a splat such as `8x64xf32=1`, every
/// element as in `2x2xi32=1,2,3,4`, or `8x64xf32=random`.
absl::StatusOr<Tensor> parseTensorLiteral(std::string_view text, uint64_t seed);

/// Floats are uniform in [-1, 1), and integers are 0 or 1, so that they can
/// serve as indices and masks. Equal seeds give equal values on any machine.
absl::StatusOr<Tensor> randomTensor(const TensorType &type, uint64_t seed);

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_TENSOR_SYNTHESIZE_H
