#include "proto/Digest.h"

#include <absl/strings/escaping.h>
#include <llvm-c/blake3.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/xxhash.h>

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

/// Reads a blob once, for the hash of each piece or the fingerprint of each
/// block or both. Either may be null.
struct Reading {
  absl::Status readPiece(uint64_t piece, char *buffer) const;
  absl::Status run(unsigned threads) const;

  const Blob &blob;
  std::vector<std::string> *hashes;
  std::vector<uint64_t> *fingerprints;
};

absl::Status Reading::readPiece(uint64_t piece, char *buffer) const {
  Hasher hasher;
  uint64_t start = piece * kPieceBytes;
  uint64_t end = std::min(start + kPieceBytes, blob.size());
  for (uint64_t offset = start; offset < end; offset += kReadBytes) {
    auto bytes = blob.view(offset, kReadBytes, buffer);
    if (!bytes.ok())
      return bytes.status();
    if (hashes)
      hasher.add(*bytes);
    for (size_t at = 0; fingerprints && at < bytes->size();
         at += kFingerprintedBytes)
      (*fingerprints)[(offset + at) / kFingerprintedBytes] =
          fingerprintOf(bytes->substr(at, kFingerprintedBytes));
  }
  if (hashes)
    (*hashes)[piece] = hasher.finish();
  return absl::OkStatus();
}

absl::Status Reading::run(unsigned threads) const {
  std::vector<absl::Status> outcomes(
      llvm::divideCeil(blob.size(), kPieceBytes));
  if (hashes)
    hashes->resize(outcomes.size());
  if (fingerprints)
    fingerprints->resize(llvm::divideCeil(blob.size(), kFingerprintedBytes));
  std::atomic<size_t> next = 0;
  auto readPieces = [&] {
    auto buffer = std::make_unique_for_overwrite<char[]>(
        std::min(kReadBytes, blob.size()));
    for (size_t piece; (piece = next++) < outcomes.size();)
      outcomes[piece] = readPiece(piece, buffer.get());
  };
  {
    std::vector<std::jthread> helpers;
    while (helpers.size() + 1 <
           std::min<uint64_t>(threads, outcomes.size() / kMinPiecesPerThread))
      helpers.emplace_back(readPieces);
    readPieces();
  }
  absl::Status status;
  for (const absl::Status &outcome : outcomes)
    status.Update(outcome);
  return status;
}

} // namespace

uint64_t fingerprintOf(std::string_view block) {
  return llvm::xxh3_64bits(llvm::StringRef(block));
}

absl::StatusOr<std::vector<uint64_t>> fingerprintsOf(const Blob &blob,
                                                     unsigned threads) {
  std::vector<uint64_t> fingerprints;
  if (absl::Status read = Reading{blob, nullptr, &fingerprints}.run(threads);
      !read.ok())
    return read;
  return fingerprints;
}

absl::StatusOr<std::string> digestOf(const Blob &blob, unsigned threads,
                                     std::vector<uint64_t> *fingerprints) {
  std::vector<std::string> hashes;
  if (absl::Status read = Reading{blob, &hashes, fingerprints}.run(threads);
      !read.ok())
    return read;
  Hasher root;
  for (const std::string &hash : hashes)
    root.add(hash);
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
