#include "server/cache/SharedCache.h"

#include "cache/bazel.pb.h"
#include "proto/Digest.h"
#include "proto/UnixSocket.h"
#include "server/ipc/Mapping.h"
#include "server/telemetry/Log.h"

#include <openssl/evp.h>

namespace kiln {
namespace {

using namespace std::chrono_literals;

constexpr auto kRestTime = 10s;
constexpr auto kFlushTime = 5s;
constexpr size_t kMaxActionResultBytes = 64 << 10;
constexpr size_t kMaxQueuedUploads = 512;
constexpr uint64_t kMaxQueuedBytes = 1 << 30;
constexpr char kOutputPath[] = "kiln.entry";

/// Reads `entry` from its start, as an HTTP body.
HttpClient::Source sourceOf(const EncodedEntry &entry) {
  return [&entry, offset = uint64_t(0)](std::span<char> buffer) mutable {
    uint64_t split = entry.payload.size();
    std::string_view bytes =
        offset < split
            ? entry.payload.view(offset, buffer.size(), buffer.data())
                  .value_or("")
            : std::string_view(entry.tail)
                  .substr(offset - split, buffer.size());
    std::memmove(buffer.data(), bytes.data(), bytes.size());
    offset += bytes.size();
    return bytes.size();
  };
}

std::string sha256(const HttpClient::Source &source) {
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> hasher(
      EVP_MD_CTX_new(), EVP_MD_CTX_free);
  EVP_DigestInit(hasher.get(), EVP_sha256());
  std::vector<char> buffer(64 << 10);
  while (size_t size = source(buffer))
    EVP_DigestUpdate(hasher.get(), buffer.data(), size);
  unsigned char hash[kDigestBytes];
  EVP_DigestFinal(hasher.get(), hash, nullptr);
  return toHex({reinterpret_cast<char *>(hash), sizeof hash});
}

} // namespace

SharedCache::SharedCache(std::unique_ptr<HttpClient> http, bool readOnly,
                         uint64_t maxPayloadBytes, Metrics &metrics)
    : http(std::move(http)), readOnly(readOnly),
      maxPayloadBytes(maxPayloadBytes), metrics(metrics),
      uploader([this] { uploadQueued(); }) {}

SharedCache::~SharedCache() {
  giveUpAt = Clock::now() + kFlushTime;
  std::lock_guard lock(mutex);
  stopping = true;
  changed.notify_one();
}

void SharedCache::noteFailure(const absl::Status &status) {
  if (absl::IsUnavailable(status))
    restUntil = Clock::now() + kRestTime;
  metrics.add(Count::SharedCacheErrors);
  logEvent(LogLevel::Warning, "shared_cache_failed",
           {{"error", std::string(status.message())}});
}

absl::StatusOr<Entry> SharedCache::download(const std::string &key) {
  std::string body;
  absl::Status status = http->get("/ac/" + key, [&](std::string_view bytes) {
    return body.append(bytes).size() <= kMaxActionResultBytes;
  });
  if (!status.ok())
    return status;
  bazel::ActionResult action;
  bazel::Digest digest;
  if (action.ParseFromString(body) && action.output_files_size() == 1)
    digest = action.output_files(0).digest();
  uint64_t size = digest.size_bytes(), received = 0;
  if (digest.hash().size() != 2 * kDigestBytes ||
      digest.hash().find_first_not_of("0123456789abcdef") !=
          std::string::npos ||
      size > maxPayloadBytes + kMaxFrameBytes)
    return absl::DataLossError("the ActionResult is not one of kiln's");

  absl::StatusOr<MemoryFile> file = MemoryFile::create(size);
  if (!file.ok())
    return file.status();
  status = http->get("/cas/" + digest.hash(), [&](std::string_view bytes) {
    if (bytes.size() > size - received)
      return false;
    file->append(bytes);
    received += bytes.size();
    return true;
  });
  if (!status.ok())
    return status;
  if (received != size)
    return absl::DataLossError("the entry is cut short");
  // The entry's own checksum says more than SHA-256 would: it covers the key.
  absl::StatusOr<Blob> bytes = std::move(*file).seal();
  return bytes.ok() ? decodeEntry(key, *bytes) : bytes.status();
}

std::optional<Entry> SharedCache::find(const std::string &key) {
  if (isResting())
    return std::nullopt;
  absl::StatusOr<Entry> entry = download(key);
  if (entry.ok())
    return *std::move(entry);
  if (!absl::IsNotFound(entry.status()))
    noteFailure(entry.status());
  return std::nullopt;
}

absl::Status SharedCache::upload(const std::string &key,
                                 const EncodedEntry &entry) {
  bazel::ActionResult action;
  bazel::OutputFile &output = *action.add_output_files();
  output.set_path(kOutputPath);
  output.mutable_digest()->set_hash(sha256(sourceOf(entry)));
  output.mutable_digest()->set_size_bytes(entry.size());

  auto put = [&](const std::string &path, const EncodedEntry &body) {
    return http->put(path, body.size(),
                     [&, source = sourceOf(body)](std::span<char> buffer) {
                       return Clock::now() < giveUpAt.load() ? source(buffer)
                                                             : 0;
                     });
  };
  // The blob goes first, so that no reader finds a dangling name.
  absl::Status status = put("/cas/" + output.digest().hash(), entry);
  return status.ok() ? put("/ac/" + key, {{}, action.SerializeAsString()})
                     : status;
}

void SharedCache::store(const std::string &key, EncodedEntry entry) {
  if (readOnly)
    return;
  std::lock_guard lock(mutex);
  if (queue.size() >= kMaxQueuedUploads || queuedBytes >= kMaxQueuedBytes)
    return metrics.add(Count::SharedCacheDrops);
  queuedBytes += entry.size();
  queue.emplace_back(key, std::move(entry));
  changed.notify_one();
}

void SharedCache::uploadQueued() {
  while (true) {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return stopping || !queue.empty(); });
    if (queue.empty())
      return;
    auto [key, entry] = std::move(queue.front());
    queue.pop_front();
    queuedBytes -= entry.size();
    lock.unlock();

    if (isResting() || Clock::now() > giveUpAt.load())
      metrics.add(Count::SharedCacheDrops);
    else if (absl::Status status = upload(key, entry); !status.ok())
      noteFailure(status);
    else
      metrics.add(Count::SharedCacheUploads);
  }
}

} // namespace kiln
