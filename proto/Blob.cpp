#include "proto/Blob.h"

#include <algorithm>
#include <cerrno>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace kiln {
namespace {

/// Writes some of the `size` bytes at `offset`, and moves that on. It maps only
/// a window, so that a large file is never resident in this process.
bool writeMapped(int file, off_t &offset, uint64_t size, int output) {
  constexpr uint64_t kWindowBytes = 2 << 20;
  uint64_t lead = offset % kWindowBytes;
  uint64_t length = std::min(lead + size, kWindowBytes);
  void *window = mmap(nullptr, length, PROT_READ, MAP_SHARED | MAP_POPULATE,
                      file, offset - lead);
  if (window == MAP_FAILED)
    return false;
  ssize_t count =
      write(output, static_cast<char *>(window) + lead, length - lead);
  munmap(window, length);
  offset += std::max<ssize_t>(count, 0);
  return count > 0;
}

} // namespace

Blob::Blob(std::string bytes) : length(bytes.size()) {
  auto shared = std::make_shared<std::string>(std::move(bytes));
  data = shared->data();
  owner = std::move(shared);
}

Blob::Blob(Descriptor file, uint64_t size) : file(file.get()), length(size) {
  owner = std::make_shared<Descriptor>(std::move(file));
}

Blob Blob::borrow(std::string_view bytes) {
  Blob blob;
  blob.data = bytes.data();
  blob.length = bytes.size();
  return blob;
}

absl::StatusOr<Blob> Blob::ofFile(Descriptor file) {
  struct stat status;
  if (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode))
    return absl::InvalidArgumentError("the descriptor is no regular file's");
  return Blob(std::move(file), status.st_size);
}

Blob Blob::first(uint64_t size) const {
  Blob blob = *this;
  blob.length = size;
  return blob;
}

absl::StatusOr<std::string_view> Blob::view(uint64_t offset, uint64_t size,
                                            char *buffer) const {
  size = std::min(size, length - offset);
  if (file < 0)
    return std::string_view(data + offset, size);
  for (uint64_t done = 0; done < size;) {
    ssize_t count = pread(file, buffer + done, size - done, offset + done);
    if (count > 0)
      done += count;
    else if (count == 0)
      return absl::AbortedError("the file shrank while it was read");
    else if (errno != EINTR)
      return systemError("read");
  }
  return std::string_view(buffer, size);
}

absl::StatusOr<std::string> Blob::read(uint64_t offset, uint64_t size) const {
  size = std::min(size, length - offset);
  if (file < 0)
    return std::string(std::string_view(data + offset, size));
  std::string bytes(size, '\0');
  if (auto filled = view(offset, size, bytes.data()); !filled.ok())
    return filled.status();
  return bytes;
}

absl::Status Blob::writeTo(int output) const {
  if (file < 0)
    return writeAll(output, {data, length});
  // Each way takes over where the one before stops. The first can share extents
  // within a file system, and the last tells why a write fails.
  off_t offset = 0;
  auto left = [&] { return length - offset; };
  while (left() &&
         copy_file_range(file, &offset, output, nullptr, left(), 0) > 0) {
  }
  while (left() && writeMapped(file, offset, left(), output)) {
  }
  while (left()) {
    absl::StatusOr<std::string> chunk = read(offset, kChunkBytes);
    if (!chunk.ok())
      return chunk.status();
    if (absl::Status written = writeAll(output, *chunk); !written.ok())
      return written;
    offset += chunk->size();
  }
  return absl::OkStatus();
}

} // namespace kiln
