#include "server/worker/MappedSource.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace kiln {
namespace {

/// A page that is dropped too early only costs a fault.
constexpr size_t kMaxResidentPages = 4;

/// Also fetches the next block, as the hardware stops at each page's end.
std::string_view copyAhead(std::string_view block, char *into) {
  constexpr size_t kLine = 64;
  size_t done = 0;
  for (; done + kLine <= block.size(); done += kLine) {
    __builtin_prefetch(&block[done] + kFingerprintedBytes);
    std::memcpy(into + done, &block[done], kLine);
  }
  block.copy(into + done, kLine, done);
  return {into, block.size()};
}

} // namespace

MappedSource::MappedSource(Mapping mapping,
                           std::span<const uint64_t> fingerprints)
    : Source({mapping.bytes().data(), mapping.bytes().size()}),
      mapping(std::move(mapping)), fingerprints(fingerprints) {}

std::string_view MappedSource::inPlace(uint64_t offset, uint64_t size) const {
  std::lock_guard lock(mutex);
  for (uint64_t page = offset / kHugePageBytes;
       page * kHugePageBytes < offset + size; ++page) {
    std::erase(resident, page);
    resident.push_back(page);
    if (resident.size() > kMaxResidentPages) {
      mapping.drop(resident.front() * kHugePageBytes, kHugePageBytes);
      resident.pop_front();
    }
  }
  return {mapping.bytes().data() + offset, size};
}

void MappedSource::copyChecked(uint64_t offset, std::span<char> into) const {
  uint64_t first = offset - offset % kFingerprintedBytes;
  uint64_t end = offset + into.size();
  std::string_view blocks =
      inPlace(first, std::min(end + kFingerprintedBytes, size()) - first);
  // Only a private copy is sure to stay as it was when it was checked.
  std::array<char, kFingerprintedBytes> edge;
  for (uint64_t start = first; start < end; start += edge.size()) {
    std::string_view block = blocks.substr(start - first, edge.size());
    bool isWanted = start >= offset && start + block.size() <= end;
    std::string_view copy =
        copyAhead(block, isWanted ? &into[start - offset] : edge.data());
    if (fingerprintOf(copy) != fingerprints[start / edge.size()])
      changed = true;
    if (uint64_t at = std::max(start, offset); !isWanted)
      copy.copy(&into[at - offset], end - at, at - start);
  }
}

std::string_view MappedSource::view(uint64_t offset,
                                    std::span<char> buffer) const {
  buffer = buffer.first(std::min(buffer.size(), size() - offset));
  if (fingerprints.empty())
    return inPlace(offset, buffer.size());
  for (size_t done = 0; done < buffer.size(); done += kViewBytes)
    copyChecked(
        offset + done,
        buffer.subspan(done, std::min(kViewBytes, buffer.size() - done)));
  return {buffer.data(), buffer.size()};
}

} // namespace kiln
