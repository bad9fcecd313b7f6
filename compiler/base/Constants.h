#ifndef KILN_COMPILER_BASE_CONSTANTS_H
#define KILN_COMPILER_BASE_CONSTANTS_H

#include "compiler/base/Source.h"

#include "mlir/IR/BuiltinAttributeInterfaces.h"
#include "llvm/ADT/StringMap.h"

#include <atomic>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

namespace kiln {

/// A view of a constant's elements: row-major, little-endian, `i1` as a byte.
/// They may still be hex in the module's text. Thread-safe and cheap to copy.
class ConstantBytes {
public:
  static ConstantBytes raw(std::string_view bytes);
  /// From `start` on, `source` should hold two hex digits for each of `size`
  /// bytes. Reading any other character gives some value, and sets
  /// `sawBadDigit`.
  static ConstantBytes hex(const Source &source, uint64_t start, uint64_t size,
                           std::atomic<bool> &sawBadDigit);
  /// `count` elements of type `i1`, eight to a byte, the lowest bit first.
  static ConstantBytes bits(const char *packed, uint64_t count);
  /// `count` copies of `element`.
  static ConstantBytes splat(std::string_view element, uint64_t count);
  /// An elided constant: zeros that nothing may fold as such.
  static ConstantBytes elided(uint64_t size);

  uint64_t size() const { return byteCount; }
  bool isElided() const { return encoding == Encoding::Elided; }

  /// Decodes `into.size()` bytes from byte `offset` on, at memory speed.
  void read(uint64_t offset, std::span<std::byte> into) const;

private:
  enum class Encoding : uint8_t { Raw, Hex, Bits, Splat, Elided };
  static ConstantBytes make(Encoding encoding, const char *data, uint64_t size);
  void readHex(uint64_t offset, std::span<std::byte> into) const;

  Encoding encoding = Encoding::Elided;
  /// The size of a splat's element.
  uint32_t period = 0;
  const char *data = nullptr;
  uint64_t byteCount = 0;
  /// Hex digits are at `start` in `source`, and not at `data`.
  const Source *source = nullptr;
  uint64_t start = 0;
  std::atomic<bool> *sawBadDigit = nullptr;
};

/// The number of hex digits, of either case, that `text` starts with. Runs at
/// memory speed.
size_t countHexDigits(std::string_view text);

/// The bytes that one element of this type takes in a constant.
uint64_t constantElementBytes(mlir::Type type);

/// The blobs that import took out of the module before MLIR parsed it.
class Constants {
public:
  /// The bytes of a dense, splat, resource or elided attribute. Import has
  /// refused every constant without any. They live as long as the compile.
  ConstantBytes bytesOf(mlir::ElementsAttr attribute) const;

  void addResource(llvm::StringRef name, ConstantBytes bytes);
  std::optional<ConstantBytes> findResource(llvm::StringRef name) const;

  /// To save a pass over memory, digits are checked only as they are decoded.
  std::atomic<bool> sawBadDigit = false;

private:
  llvm::StringMap<ConstantBytes> resources;
};

} // namespace kiln

#endif // KILN_COMPILER_BASE_CONSTANTS_H
