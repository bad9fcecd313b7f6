#include "proto/Descriptor.h"

#include <cerrno>
#include <fcntl.h>
#include <poll.h>
#include <system_error>
#include <unistd.h>

namespace kiln {

Descriptor::~Descriptor() {
  int error = errno;
  if (number >= 0)
    close(number);
  errno = error;
}

absl::Status systemError(std::string_view action) {
  std::string reason = std::generic_category().message(errno);
  return absl::UnavailableError("cannot " + std::string(action) + ": " +
                                reason);
}

absl::Status writeAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {
      pollfd writable{descriptor, POLLOUT};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return systemError("write");
    }
  }
  return absl::OkStatus();
}

void reserveSpace(int descriptor, uint64_t size) {
  fallocate(descriptor, FALLOC_FL_KEEP_SIZE, 0, size);
}

} // namespace kiln
