#ifndef KILN_PROTO_DIGEST_H
#define KILN_PROTO_DIGEST_H

#include "proto/Blob.h"

#include <vector>

namespace kiln {

inline constexpr size_t kDigestBytes = 32;

/// A fingerprint stands for a block of this many bytes, or fewer at the end.
inline constexpr uint64_t kFingerprintedBytes = 4096;

/// Tells that bytes were changed or damaged, several times faster than a
/// digest. Unlike a digest it can be forged.
uint64_t fingerprintOf(std::string_view block);

/// One for each block. Large blobs are read on up to `threads` threads.
absl::StatusOr<std::vector<uint64_t>> fingerprintsOf(const Blob &blob,
                                                     unsigned threads);

/// The digest that `CompileRequest.Start.module_digest` defines, as raw bytes.
/// `fingerprints` receives those of exactly the bytes that were hashed.
absl::StatusOr<std::string>
digestOf(const Blob &blob, unsigned threads,
         std::vector<uint64_t> *fingerprints = nullptr);

/// BLAKE3 of `fields`, each after its length so that no two lists collide.
std::string hashFields(const std::vector<std::string_view> &fields);

std::string toHex(std::string_view bytes);

} // namespace kiln

#endif // KILN_PROTO_DIGEST_H
