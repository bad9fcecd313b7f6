#ifndef KILN_CLIENT_CLI_RUN_INPUTS_H
#define KILN_CLIENT_CLI_RUN_INPUTS_H

#include "client/cli/report/Report.h"
#include "client/cli/tensor/Tensor.h"

namespace kiln::cli {

/// Reads the `.npy` file at `text`, or else the literal that `text` is.
absl::StatusOr<Tensor> readTensor(const std::string &text, uint64_t seed);

/// One tensor for each argument of `entry`, of that argument's type. Each of
/// `inputs` is as for `readTensor`, or `random`. With `randomRest` they may be
/// too few, and the rest are random.
absl::StatusOr<std::vector<Tensor>>
readArguments(const Report::Entry &entry,
              const std::vector<std::string> &inputs, bool randomRest,
              uint64_t seed);

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_RUN_INPUTS_H
