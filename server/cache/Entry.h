#ifndef KILN_SERVER_CACHE_ENTRY_H
#define KILN_SERVER_CACHE_ENTRY_H

// The format of a cache entry, on disk and in the shared cache:
//
//   payload | metadata | metadata's size, 8 bytes | checksum, 32 | "kiln-e2\n"
//
// The payload comes first, so that a file system can share its blocks with the
// user's output. The checksum covers the key too, so an entry under the wrong
// name is as corrupt as one with a flipped bit.

#include "proto/Blob.h"

namespace kiln {

struct Entry {
  /// An artifact or a kernel.
  Blob payload;
  std::string metadata;
};

/// An entry, ready to be written: `payload` and then `tail`.
struct EncodedEntry {
  Blob payload;
  std::string tail;

  uint64_t size() const { return payload.size() + tail.size(); }
};

absl::StatusOr<EncodedEntry> encodeEntry(std::string_view key,
                                         const Entry &entry);

/// Checks every byte of `bytes`, which need not be trusted.
absl::StatusOr<Entry> decodeEntry(std::string_view key, const Blob &bytes);

} // namespace kiln

#endif // KILN_SERVER_CACHE_ENTRY_H
