#ifndef KILN_CLIENT_CLI_TENSOR_ELEMENTTYPE_H
#define KILN_CLIENT_CLI_TENSOR_ELEMENTTYPE_H

#include <absl/status/statusor.h>

#include <complex>
#include <cstddef>
#include <string>
#include <string_view>

namespace kiln::cli {

/// The type of a tensor's elements, as it lies in memory.
struct ElementType {
  enum class Kind {
    Bool,
    Signed,
    Unsigned,
    Float,
    BrainFloat,
    Complex,
    /// A float of one byte, which is only copied and compared by its bits.
    Opaque,
  };

  Kind kind = Kind::Float;
  size_t bytes = 4;

  /// Reads MLIR's spelling, such as `f32` or `complex<f64>`. An integer takes
  /// the next power of two of bytes.
  static absl::StatusOr<ElementType> parse(std::string_view name);
  std::string name() const;

  bool isInteger() const {
    return kind == Kind::Signed || kind == Kind::Unsigned;
  }
  bool isInexact() const {
    return kind == Kind::Float || kind == Kind::BrainFloat ||
           kind == Kind::Complex;
  }
  /// Integers match by width, whatever their sign.
  bool matches(ElementType other) const {
    return bytes == other.bytes &&
           (kind == other.kind || (isInteger() && other.isInteger()));
  }

  /// The value of an element of an inexact type.
  std::complex<double> load(const std::byte *element) const;
  /// Rounds `value` into an element of an inexact type.
  void store(double value, std::byte *element) const;
  /// An element of any type, as text.
  std::string format(const std::byte *element) const;
};

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_TENSOR_ELEMENTTYPE_H
