#ifndef KILN_COMPILER_BASE_CONSTANTS_H
#define KILN_COMPILER_BASE_CONSTANTS_H

#include "mlir/IR/BuiltinAttributeInterfaces.h"
#include "llvm/ADT/StringMap.h"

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
  /// `digits` holds two hex digits for each byte.
  static ConstantBytes hex(std::string_view digits);
  /// An elided constant: zeros that nothing may fold as such.
  static ConstantBytes elided(uint64_t size);

  uint64_t size() const { return byteCount; }
  bool isElided() const { return encoding == Encoding::Elided; }

  /// Decodes `into.size()` bytes from byte `offset` on, at memory speed.
  void read(uint64_t offset, std::span<std::byte> into) const;

private:
  enum class Encoding { Raw, Hex, Elided };
  Encoding encoding = Encoding::Elided;
  const char *data = nullptr;
  uint64_t byteCount = 0;
};

/// The blobs that import took out of the module before MLIR parsed it.
class Constants {
public:
  /// The bytes of a dense, splat, resource or elided attribute. Import has
  /// refused every constant without any. They live as long as the compile.
  ConstantBytes bytesOf(mlir::ElementsAttr attribute);

  void addResource(llvm::StringRef name, ConstantBytes bytes);

private:
  llvm::StringMap<ConstantBytes> resources;
};

} // namespace kiln

#endif // KILN_COMPILER_BASE_CONSTANTS_H
