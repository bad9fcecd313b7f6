#ifndef KILN_SERVER_CACHE_SHAREDCACHE_H
#define KILN_SERVER_CACHE_SHAREDCACHE_H

#include "server/cache/Entry.h"
#include "server/cache/Http.h"
#include "server/telemetry/Metrics.h"

#include <condition_variable>
#include <deque>
#include <optional>
#include <thread>

namespace kiln {

/// The cache that servers share, in Bazel's HTTP protocol: `/ac/KEY` holds an
/// `ActionResult` that names the entry under `/cas/`. Thread-safe.
///
/// Whatever goes wrong is a miss. After an outage it is left alone for a while,
/// so that requests do not each wait for a timeout.
class SharedCache {
public:
  SharedCache(std::unique_ptr<HttpClient> http, bool readOnly,
              uint64_t maxPayloadBytes, Metrics &metrics);
  /// Gives queued uploads a few seconds to finish.
  ~SharedCache();

  /// Blocks. What it returns has passed its checksum.
  std::optional<Entry> find(const std::string &key);
  /// Queues an upload, or drops it if too many wait.
  void store(const std::string &key, EncodedEntry entry);

private:
  using Clock = std::chrono::steady_clock;

  absl::StatusOr<Entry> download(const std::string &key);
  absl::Status upload(const std::string &key, const EncodedEntry &entry);
  void uploadQueued();
  bool isResting() const { return Clock::now() < restUntil.load(); }
  void noteFailure(const absl::Status &status);

  const std::unique_ptr<HttpClient> http;
  const bool readOnly;
  const uint64_t maxPayloadBytes;
  Metrics &metrics;
  std::atomic<Clock::time_point> restUntil = {};
  std::atomic<Clock::time_point> giveUpAt = Clock::time_point::max();

  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::pair<std::string, EncodedEntry>> queue;
  uint64_t queuedBytes = 0;
  bool stopping = false;
  std::jthread uploader;
};

} // namespace kiln

#endif // KILN_SERVER_CACHE_SHAREDCACHE_H
