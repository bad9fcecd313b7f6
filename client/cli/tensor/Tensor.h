#ifndef KILN_CLIENT_CLI_TENSOR_TENSOR_H
#define KILN_CLIENT_CLI_TENSOR_TENSOR_H

#include "client/cli/tensor/ElementType.h"

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

namespace kiln::cli {

/// An extent that only a call's inputs decide: MLIR's `?`.
inline constexpr int64_t kDynamic = -1;

/// A shape and an element type. A scalar has rank 0.
struct TensorType {
  std::vector<int64_t> shape;
  ElementType element;

  /// Reads text such as `8x64xf32`, whose extents are all static.
  static absl::StatusOr<TensorType> parse(std::string_view text);
  /// Text such as `?x64xf32`.
  std::string name() const;
  /// Fails if an extent is negative or the product overflows.
  absl::StatusOr<size_t> byteSize() const;
  /// Whether a tensor of the static type `given` is also of this type.
  bool accepts(const TensorType &given) const;
};

/// A dense row-major array that owns its bytes, which start on a cache line.
class Tensor {
public:
  /// Every byte starts as 0xff, so an element that nothing writes stands out.
  static absl::StatusOr<Tensor> allocate(TensorType type);

  const TensorType &type() const { return tensorType; }
  size_t size() const { return byteCount / tensorType.element.bytes; }
  std::span<std::byte> bytes() const { return {storage.get(), byteCount}; }
  /// The element at a row-major position.
  std::byte *at(size_t position) const {
    return storage.get() + position * tensorType.element.bytes;
  }
  /// The type and the first few elements, as in `2xf32=[1 0.5]`.
  std::string summary() const;

private:
  struct Free {
    void operator()(std::byte *bytes) const { std::free(bytes); }
  };

  TensorType tensorType;
  size_t byteCount = 0;
  std::unique_ptr<std::byte, Free> storage;
};

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_TENSOR_TENSOR_H
