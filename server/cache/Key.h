#ifndef KILN_SERVER_CACHE_KEY_H
#define KILN_SERVER_CACHE_KEY_H

#include "kiln/v1/kiln.pb.h"

#include <absl/status/status.h>

namespace kiln {

/// Names an artifact.
struct ArtifactKey {
  /// 64 hex digits.
  std::string hash;
  /// All that was hashed.
  std::vector<v1::KeyPart> parts;
};

/// Fills in the defaults, so that two ways to ask for one thing share a key.
/// Refuses `native`, and whatever a newer client knows and this server does
/// not.
absl::Status normalizeOptions(v1::CompileOptions &options);

/// Covers every field of `options`, by reflection, so none can be forgotten.
ArtifactKey artifactKey(std::string_view moduleDigest,
                        const v1::CompileOptions &options,
                        const std::string &compilerId,
                        const std::string &tenant);

/// The cache's name for what the compiler calls `key`. It cannot be an
/// artifact's, another compiler's or another tenant's.
std::string kernelKey(std::string_view key, std::string_view compilerId,
                      std::string_view tenant);

} // namespace kiln

#endif // KILN_SERVER_CACHE_KEY_H
