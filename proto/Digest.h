#ifndef KILN_PROTO_DIGEST_H
#define KILN_PROTO_DIGEST_H

#include "proto/Blob.h"

#include <vector>

namespace kiln {

inline constexpr size_t kDigestBytes = 32;

/// The digest that `CompileRequest.Start.module_digest` defines, as raw bytes.
/// Large blobs are hashed on up to `threads` threads. If `blob` is a file and
/// `copy` is given, `copy` receives exactly the bytes that were hashed.
absl::StatusOr<std::string> digestOf(const Blob &blob, unsigned threads,
                                     char *copy = nullptr);

/// BLAKE3 of `fields`, each after its length so that no two lists collide.
std::string hashFields(const std::vector<std::string_view> &fields);

std::string toHex(std::string_view bytes);

} // namespace kiln

#endif // KILN_PROTO_DIGEST_H
