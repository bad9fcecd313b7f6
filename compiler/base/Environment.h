#ifndef KILN_COMPILER_BASE_ENVIRONMENT_H
#define KILN_COMPILER_BASE_ENVIRONMENT_H

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

/// What a compile needs from the process around it. Nothing here may change
/// the artifact's bytes. Only the thread that called `compile` calls in, except
/// to `willWrite`.
class Environment {
public:
  virtual ~Environment() = default;

  /// Returns `size` zeroed bytes, in which the compiler builds the artifact.
  /// They stay valid until the next call or the end of the compile.
  virtual std::span<std::byte> allocateArtifact(size_t size) = 0;
  /// Advises that this much of the artifact is about to be filled. Thread-safe.
  virtual void willWrite(uint64_t offset, uint64_t size) {}

  /// Returns the compiled kernel stored under each key, if any. A key is 64 hex
  /// digits that cover all but the compiler's build, which the store must add.
  virtual std::vector<std::optional<std::string>>
  findKernels(std::span<const std::string> keys) {
    return std::vector<std::optional<std::string>>(keys.size());
  }
  virtual void storeKernel(std::string_view key, std::string_view bytes) {}

  /// Names the phase that starts now, so that a crash can be placed.
  virtual void enterPhase(std::string_view name) {}

  /// How many threads the compile may keep busy, the calling one included.
  virtual unsigned threads() { return 1; }
};

} // namespace kiln

#endif // KILN_COMPILER_BASE_ENVIRONMENT_H
