#ifndef KILN_SERVER_CACHE_DISKCACHE_H
#define KILN_SERVER_CACHE_DISKCACHE_H

#include "server/cache/Entry.h"
#include "server/telemetry/Metrics.h"

#include <filesystem>
#include <list>
#include <mutex>
#include <optional>
#include <thread>
#include <unordered_map>

namespace kiln {

/// Entries in files, of which the least recently used go when the size bound is
/// reached. Keys are 64 hex digits. Thread-safe.
///
/// The files are the truth, and anything may happen to them: a missing or bad
/// one is a miss, and a failed write is only counted. Files that are not named
/// as entries are left alone.
class DiskCache {
public:
  struct Usage {
    uint64_t entries = 0, bytes = 0;
  };

  /// Usable at once: it learns what earlier runs left in the background.
  DiskCache(const std::filesystem::path &directory, uint64_t capacity,
            Metrics &metrics);

  std::optional<Entry> find(const std::string &key);
  void store(const std::string &key, const EncodedEntry &entry);

  Usage usage();
  /// Returns what it removed.
  Usage clear();

private:
  struct Record {
    std::string key;
    uint64_t bytes;
  };

  std::filesystem::path pathOf(const std::string &key) const;
  absl::Status write(const std::string &key, const EncodedEntry &entry);
  /// Records `key` as the most recently used, and evicts to make room for it.
  void touch(const std::string &key, uint64_t size);
  void forget(const std::string &key);
  void evictDownTo(uint64_t bound);
  void scan(const std::stop_token &stop);

  const std::filesystem::path folder;
  const uint64_t capacity;
  Metrics &metrics;
  std::atomic<bool> writesFail = false;

  /// Never held during a system call.
  std::mutex mutex;
  std::list<Record> oldestFirst;
  std::unordered_map<std::string_view, std::list<Record>::iterator> byKey;
  uint64_t totalBytes = 0;

  std::jthread scanner;
};

} // namespace kiln

#endif // KILN_SERVER_CACHE_DISKCACHE_H
