#ifndef KILN_CLIENT_CLI_TENSOR_NPY_H
#define KILN_CLIENT_CLI_TENSOR_NPY_H

#include "client/cli/tensor/Tensor.h"

namespace kiln::cli {

/// Reads the bytes of a NumPy `.npy` file: any version, C or Fortran order,
/// either byte order. Two raw bytes are bf16, as ml_dtypes saves it.
absl::StatusOr<Tensor> parseNpy(std::string_view file);

/// What precedes the bytes of a tensor of `type` in an `.npy` file.
std::string npyHeader(const TensorType &type);

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_TENSOR_NPY_H
