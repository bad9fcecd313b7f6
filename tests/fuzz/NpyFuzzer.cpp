// Any bytes parse safely, and what parses is the same when written and reread.

#include "client/cli/tensor/Npy.h"

#include <algorithm>

namespace {

using namespace kiln::cli;

void check(std::string_view file) {
  absl::StatusOr<Tensor> tensor = parseNpy(file);
  if (!tensor.ok())
    return;
  std::span<std::byte> bytes = tensor->bytes();
  absl::StatusOr<Tensor> again = parseNpy(
      npyHeader(tensor->type())
          .append(reinterpret_cast<char *>(bytes.data()), bytes.size()));
  if (!again.ok() || again->summary() != tensor->summary() ||
      !std::ranges::equal(again->bytes(), bytes))
    abort();
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  check({reinterpret_cast<const char *>(data), size});
  return 0;
}
