#ifndef KILN_PROTO_BLOB_H
#define KILN_PROTO_BLOB_H

#include "proto/Descriptor.h"

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <string>

namespace kiln {

/// Payloads move in chunks of this size. Larger ones live in files, and smaller
/// ones in memory and inside messages.
inline constexpr uint64_t kChunkBytes = 1 << 20;

/// A module or an artifact: bytes in memory, or the start of an open file.
/// Copies share the bytes. Thread-safe. Only the kernel touches a file's
/// bytes, so one that shrinks gives an error and not a signal.
class Blob {
public:
  Blob() = default;
  explicit Blob(std::string bytes);
  Blob(Descriptor file, uint64_t size);
  /// The caller keeps `bytes` alive.
  static Blob borrow(std::string_view bytes);
  /// The whole of `file`, which must be a regular file.
  static absl::StatusOr<Blob> ofFile(Descriptor file);

  uint64_t size() const { return length; }
  /// -1 for bytes in memory.
  int descriptor() const { return file; }
  /// The first `size` bytes, which must exist.
  Blob first(uint64_t size) const;

  /// Returns up to `size` bytes from `offset`, fewer only at the blob's end.
  /// They are in place or in `buffer`. A file that has shrunk is `Aborted`.
  absl::StatusOr<std::string_view> view(uint64_t offset, uint64_t size,
                                        char *buffer) const;
  /// As `view`, but a copy.
  absl::StatusOr<std::string> read(uint64_t offset = 0,
                                   uint64_t size = UINT64_MAX) const;
  /// Writes all bytes at `output`'s position, without passing them through
  /// this process where the kernel can.
  absl::Status writeTo(int output) const;

private:
  std::shared_ptr<const void> owner;
  const char *data = nullptr;
  int file = -1;
  uint64_t length = 0;
};

} // namespace kiln

#endif // KILN_PROTO_BLOB_H
