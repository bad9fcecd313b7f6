#ifndef KILN_PROTO_DESCRIPTOR_H
#define KILN_PROTO_DESCRIPTOR_H

#include <absl/status/status.h>

#include <string_view>
#include <utility>

namespace kiln {

/// Owns a file descriptor, or none.
class Descriptor {
public:
  Descriptor() = default;
  /// A negative number, as a failed system call returns, means none.
  explicit Descriptor(int number) : number(number) {}
  Descriptor(Descriptor &&other) noexcept
      : number(std::exchange(other.number, -1)) {}
  Descriptor &operator=(Descriptor other) noexcept {
    std::swap(number, other.number);
    return *this;
  }
  /// Leaves `errno` alone.
  ~Descriptor();

  int get() const { return number; }
  explicit operator bool() const { return number >= 0; }

private:
  int number = -1;
};

/// `Unavailable`, with the message "cannot ACTION: " and `errno` in words.
absl::Status systemError(std::string_view action);

/// Writes all of `bytes` at the descriptor's position.
absl::Status writeAll(int descriptor, std::string_view bytes);

/// Tells the file system that an empty file will get `size` bytes. ext4 then
/// writes faster, and does not flush the file when it replaces another.
void reserveSpace(int descriptor, uint64_t size);

} // namespace kiln

#endif // KILN_PROTO_DESCRIPTOR_H
