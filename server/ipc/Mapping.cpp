#include "server/ipc/Mapping.h"

#include <fcntl.h>
#include <linux/mman.h>
#include <sys/mman.h>
#include <unistd.h>

namespace kiln {
namespace {

constexpr uint64_t kMaxLeadBytes = 32 << 20;
constexpr int kSeals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE;

} // namespace

Mapping &Mapping::operator=(Mapping &&other) noexcept {
  std::swap(reserved, other.reserved);
  std::swap(range, other.range);
  return *this;
}

Mapping::~Mapping() {
  if (!reserved.empty())
    munmap(reserved.data(), reserved.size());
}

absl::StatusOr<Mapping> Mapping::anonymous(uint64_t size) {
  absl::StatusOr<Mapping> mapping = ofFile(-1, size, /*writable=*/true);
  if (mapping.ok())
    madvise(mapping->range.data(), size, MADV_HUGEPAGE);
  return mapping;
}

absl::StatusOr<Mapping> Mapping::ofFile(int file, uint64_t size,
                                        bool writable) {
  size_t room = size + kHugePageBytes;
  void *start =
      mmap(nullptr, room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED)
    return systemError("map memory");
  Mapping mapping;
  mapping.reserved = {static_cast<char *>(start), room};
  std::align(kHugePageBytes, size, start, room);
  mapping.range = {static_cast<char *>(start), size};
  if (size > 0 &&
      mmap(start, size, PROT_READ | (writable ? PROT_WRITE : 0),
           MAP_FIXED | (file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED),
           file, 0) == MAP_FAILED)
    return systemError("map memory");
  return mapping;
}

void Mapping::drop(uint64_t offset, uint64_t size) const {
  madvise(range.data() + offset, std::min(size, range.size() - offset),
          MADV_DONTNEED);
}

absl::StatusOr<MemoryFile> MemoryFile::create(uint64_t size) {
  MemoryFile result;
  result.file =
      Descriptor(memfd_create("kiln", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!result.file || ftruncate(result.file.get(), size) != 0)
    return systemError("create a file in memory");
  auto mapping = Mapping::ofFile(result.file.get(), size, /*writable=*/true);
  if (!mapping.ok())
    return mapping.status();
  result.mapping = *std::move(mapping);
  result.isPopulated.resize(size / kHugePageBytes);
  return result;
}

void MemoryFile::populate(uint64_t offset, uint64_t size) {
  size_t first = offset / kHugePageBytes;
  size_t end =
      std::min<size_t>((offset + size + kHugePageBytes - 1) / kHugePageBytes,
                       isPopulated.size());
  while (first < end && isPopulated[first])
    ++first;
  if (first >= end)
    return;
  // Shared memory gets no huge pages on a fault under Linux's defaults, but it
  // does by a collapse, given one page to start from. That is only advice.
  for (size_t page = first; page < end; ++page) {
    isPopulated[page] = true;
    [[maybe_unused]] char touched =
        static_cast<volatile char &>(bytes()[page * kHugePageBytes]);
  }
  madvise(&bytes()[first * kHugePageBytes], (end - first) * kHugePageBytes,
          MADV_COLLAPSE);
}

void MemoryFile::append(std::string_view part) {
  // Each collapse waits for every core, so it runs well ahead of the writer.
  if (size_t last = (appended + part.size()) / kHugePageBytes;
      last < isPopulated.size() && !isPopulated[last])
    populate(appended, part.size() + std::min(appended, kMaxLeadBytes));
  appended += part.copy(bytes().data() + appended, part.size());
}

absl::StatusOr<Blob> MemoryFile::seal() && {
  uint64_t size = Mapping(std::move(mapping)).bytes().size();
  if (fcntl(file.get(), F_ADD_SEALS, kSeals) != 0)
    return systemError("seal a file in memory");
  return Blob(std::move(file), size);
}

bool MemoryFile::isSealed(int file) {
  int seals = fcntl(file, F_GET_SEALS);
  return seals >= 0 && (seals & kSeals) == kSeals;
}

} // namespace kiln
