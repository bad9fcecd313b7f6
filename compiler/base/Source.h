#ifndef KILN_COMPILER_BASE_SOURCE_H
#define KILN_COMPILER_BASE_SOURCE_H

#include <cstdint>
#include <span>
#include <string_view>

namespace kiln {

/// A module's bytes. The compiler reads text a part at a time and keeps none of
/// its weights, so a subclass need not hold it in memory. Thread-safe.
class Source {
public:
  /// A good size for the buffer of `view`: it stays in the core's cache.
  static constexpr size_t kViewBytes = 64 << 10;

  /// The caller keeps `bytes` alive.
  explicit Source(std::string_view bytes) : bytes(bytes) {}
  virtual ~Source() = default;

  uint64_t size() const { return bytes.size(); }

  /// Returns `buffer.size()` bytes from `offset`, or fewer at the end. They are
  /// in `buffer`, or else in place for as long as the source lives.
  virtual std::string_view view(uint64_t offset, std::span<char> buffer) const {
    return bytes.substr(offset, buffer.size());
  }

private:
  std::string_view bytes;
};

} // namespace kiln

#endif // KILN_COMPILER_BASE_SOURCE_H
