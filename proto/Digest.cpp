#include "proto/Digest.h"

#include <absl/strings/escaping.h>
#include <llvm-c/blake3.h>

#include <algorithm>
#include <atomic>
#include <thread>

namespace kiln {
namespace {

constexpr uint64_t kPieceBytes = 1 << 20;
/// Small enough to be hashed from the core's cache after it was read.
constexpr uint64_t kReadBytes = 128 << 10;
constexpr uint64_t kMinPiecesPerThread = 2;

class Hasher {
public:
  Hasher() { llvm_blake3_hasher_init(&state); }
  void add(std::string_view bytes) {
    llvm_blake3_hasher_update(&state, bytes.data(), bytes.size());
  }
  std::string finish() {
    std::string hash(kDigestBytes, '\0');
    llvm_blake3_hasher_finalize(
        &state, reinterpret_cast<uint8_t *>(hash.data()), hash.size());
    return hash;
  }

private:
  llvm_blake3_hasher state;
};

absl::StatusOr<std::string> hashPiece(const Blob &blob, uint64_t start,
                                      char *copy, char *buffer) {
  Hasher hasher;
  uint64_t end = std::min(start + kPieceBytes, blob.size());
  for (uint64_t offset = start; offset < end; offset += kReadBytes) {
    auto bytes = blob.view(offset, kReadBytes, copy ? copy + offset : buffer);
    if (!bytes.ok())
      return bytes.status();
    hasher.add(*bytes);
  }
  return hasher.finish();
}

} // namespace

absl::StatusOr<std::string> digestOf(const Blob &blob, unsigned threads,
                                     char *copy) {
  std::vector<absl::StatusOr<std::string>> hashes(
      (blob.size() + kPieceBytes - 1) / kPieceBytes);
  std::atomic<size_t> next = 0;
  auto hashPieces = [&] {
    auto buffer = std::make_unique_for_overwrite<char[]>(
        std::min(kReadBytes, blob.size()));
    for (size_t piece; (piece = next++) < hashes.size();)
      hashes[piece] = hashPiece(blob, piece * kPieceBytes, copy, buffer.get());
  };
  {
    std::vector<std::jthread> helpers;
    while (helpers.size() + 1 <
           std::min<uint64_t>(threads, hashes.size() / kMinPiecesPerThread))
      helpers.emplace_back(hashPieces);
    hashPieces();
  }

  Hasher root;
  for (const absl::StatusOr<std::string> &hash : hashes) {
    if (!hash.ok())
      return hash.status();
    root.add(*hash);
  }
  return root.finish();
}

std::string hashFields(const std::vector<std::string_view> &fields) {
  Hasher hasher;
  for (std::string_view field : fields) {
    hasher.add(std::to_string(field.size()) + ":");
    hasher.add(field);
  }
  return hasher.finish();
}

std::string toHex(std::string_view bytes) {
  return absl::BytesToHexString({bytes.data(), bytes.size()});
}

} // namespace kiln
