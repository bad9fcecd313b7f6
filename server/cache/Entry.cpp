#include "server/cache/Entry.h"

#include "proto/Digest.h"
#include "proto/Machine.h"
#include "proto/UnixSocket.h"

#include <cstring>
#include <endian.h>

namespace kiln {
namespace {

constexpr std::string_view kMagic = "kiln-e2\n";
constexpr size_t kTrailerBytes =
    sizeof(uint64_t) + kDigestBytes + kMagic.size();

absl::StatusOr<std::string> trailerOf(std::string_view key,
                                      const Entry &entry) {
  static const unsigned threads = Machine::hardware().withinCgroups().cpus;
  auto fingerprints = fingerprintsOf(entry.payload, threads);
  if (!fingerprints.ok())
    return fingerprints.status();
  std::string_view summary(reinterpret_cast<char *>(fingerprints->data()),
                           fingerprints->size() * sizeof(uint64_t));
  uint64_t size = htole64(entry.metadata.size());
  return std::string(reinterpret_cast<char *>(&size), sizeof size)
      .append(hashFields({key, summary, entry.metadata}))
      .append(kMagic);
}

} // namespace

absl::StatusOr<EncodedEntry> encodeEntry(std::string_view key,
                                         const Entry &entry) {
  absl::StatusOr<std::string> trailer = trailerOf(key, entry);
  if (!trailer.ok())
    return trailer.status();
  return EncodedEntry{entry.payload, entry.metadata + *trailer};
}

absl::StatusOr<Entry> decodeEntry(std::string_view key, const Blob &bytes) {
  auto corrupt = [] { return absl::DataLossError("the entry is corrupt"); };
  if (bytes.size() < kTrailerBytes)
    return corrupt();
  uint64_t bodySize = bytes.size() - kTrailerBytes, metadataSize;
  absl::StatusOr<std::string> trailer = bytes.read(bodySize);
  if (!trailer.ok() || !trailer->ends_with(kMagic))
    return corrupt();
  std::memcpy(&metadataSize, trailer->data(), sizeof metadataSize);
  metadataSize = le64toh(metadataSize);
  if (metadataSize > std::min<uint64_t>(bodySize, kMaxFrameBytes))
    return corrupt();

  auto metadata = bytes.read(bodySize - metadataSize, metadataSize);
  if (!metadata.ok())
    return corrupt();
  Entry entry{bytes.first(bodySize - metadataSize), *std::move(metadata)};
  if (trailerOf(key, entry) != trailer)
    return corrupt();
  return entry;
}

} // namespace kiln
