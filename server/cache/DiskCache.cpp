#include "server/cache/DiskCache.h"

#include "server/telemetry/Log.h"

#include <algorithm>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace kiln {
namespace {

namespace fs = std::filesystem;

constexpr size_t kKeyDigits = 64;
constexpr std::string_view kEntrySuffix = ".kiln";
constexpr std::string_view kTemporarySuffix = ".kiln-partial-";
constexpr uint64_t kBlockBytes = 4096;
/// A hit renews an entry's time, which orders the next run's evictions, only
/// this often.
constexpr time_t kRenewSeconds = 60;
/// A partial file this old is a dead server's, and not a neighbour's.
constexpr time_t kAbandonedSeconds = 60;

uint64_t diskSpace(uint64_t size) {
  return (size + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
}

struct FoundEntry {
  std::string key;
  uint64_t size;
  std::pair<time_t, long> time;
};

/// Lists the entries in `folder`, and removes abandoned partial ones.
std::vector<FoundEntry> listEntries(const fs::path &folder,
                                    const std::stop_token &stop) {
  std::vector<FoundEntry> entries;
  std::error_code error;
  for (fs::directory_iterator file(folder, error), end;
       file != end && !stop.stop_requested(); file.increment(error)) {
    std::string name = file->path().filename();
    struct stat status;
    if (name.find_first_not_of("0123456789abcdef") != kKeyDigits ||
        lstat(file->path().c_str(), &status) != 0 || !S_ISREG(status.st_mode))
      continue;
    std::string suffix = name.substr(kKeyDigits);
    if (suffix == kEntrySuffix)
      entries.push_back({name.substr(0, kKeyDigits),
                         uint64_t(status.st_size),
                         {status.st_mtim.tv_sec, status.st_mtim.tv_nsec}});
    else if (suffix.starts_with(kTemporarySuffix) &&
             time(nullptr) - status.st_mtime > kAbandonedSeconds)
      unlink(file->path().c_str());
  }
  return entries;
}

} // namespace

DiskCache::DiskCache(const fs::path &directory, uint64_t capacity,
                     Metrics &metrics)
    : folder(directory / "entries"), capacity(capacity), metrics(metrics),
      scanner([this](const std::stop_token &stop) { scan(stop); }) {}

fs::path DiskCache::pathOf(const std::string &key) const {
  return folder / std::string(key).append(kEntrySuffix);
}

void DiskCache::scan(const std::stop_token &stop) {
  std::vector<FoundEntry> entries = listEntries(folder, stop);
  std::ranges::sort(entries, std::greater(), &FoundEntry::time);
  for (const FoundEntry &entry : entries) {
    std::lock_guard lock(mutex);
    if (byKey.contains(entry.key))
      continue;
    oldestFirst.push_front({entry.key, diskSpace(entry.size)});
    byKey.emplace(oldestFirst.front().key, oldestFirst.begin());
    totalBytes += oldestFirst.front().bytes;
  }
  evictDownTo(capacity);
}

void DiskCache::touch(const std::string &key, uint64_t size) {
  {
    std::lock_guard lock(mutex);
    if (auto known = byKey.find(key); known != byKey.end()) {
      oldestFirst.splice(oldestFirst.end(), oldestFirst, known->second);
    } else {
      oldestFirst.push_back({key, 0});
      byKey.emplace(oldestFirst.back().key, std::prev(oldestFirst.end()));
    }
    totalBytes -= std::exchange(oldestFirst.back().bytes, diskSpace(size));
    totalBytes += diskSpace(size);
  }
  evictDownTo(capacity);
}

void DiskCache::forget(const std::string &key) {
  std::lock_guard lock(mutex);
  if (auto known = byKey.extract(key)) {
    totalBytes -= known.mapped()->bytes;
    oldestFirst.erase(known.mapped());
  }
}

void DiskCache::evictDownTo(uint64_t bound) {
  std::unique_lock lock(mutex);
  while (totalBytes > bound) {
    Record victim = oldestFirst.front();
    byKey.erase(victim.key);
    oldestFirst.pop_front();
    totalBytes -= victim.bytes;
    lock.unlock();
    if (unlink(pathOf(victim.key).c_str()) == 0)
      metrics.add(Count::CacheEvictions);
    lock.lock();
  }
}

std::optional<Entry> DiskCache::find(const std::string &key) {
  fs::path path = pathOf(key);
  Descriptor file(
      open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  struct stat status;
  if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) {
    if (!file && errno == ENOENT)
      forget(key);
    return std::nullopt;
  }
  if (time(nullptr) - status.st_mtime > kRenewSeconds)
    futimens(file.get(), nullptr);

  Blob bytes(std::move(file), status.st_size);
  if (bytes.size() <= kChunkBytes)
    bytes = Blob(bytes.read().value_or(""));
  absl::StatusOr<Entry> entry = decodeEntry(key, bytes);
  if (!entry.ok()) {
    metrics.add(Count::CacheCorruptions);
    logEvent(LogLevel::Warning, "corrupt_entry", {{"path", path}});
    unlink(path.c_str());
    forget(key);
    return std::nullopt;
  }
  touch(key, bytes.size());
  return *std::move(entry);
}

absl::Status DiskCache::write(const std::string &key,
                              const EncodedEntry &entry) {
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  std::string temporary =
      folder / std::string(key).append(kTemporarySuffix).append("XXXXXX");
  Descriptor file(mkostemp(temporary.data(), O_CLOEXEC));
  if (!file)
    return systemError("create a file");
  if (entry.size() > kChunkBytes)
    reserveSpace(file.get(), entry.size());
  // No fsync: what a power cut tears fails its checksum.
  absl::Status status = entry.payload.writeTo(file.get());
  if (status.ok())
    status = writeAll(file.get(), entry.tail);
  if (status.ok() && rename(temporary.c_str(), pathOf(key).c_str()) != 0)
    status = systemError("rename a file");
  if (!status.ok())
    unlink(temporary.c_str());
  return status;
}

void DiskCache::store(const std::string &key, const EncodedEntry &entry) {
  if (diskSpace(entry.size()) > capacity)
    return;
  // Once to make room first, and again in case the record went meanwhile.
  touch(key, entry.size());
  absl::Status status = write(key, entry);
  if (status.ok()) {
    touch(key, entry.size());
  } else {
    forget(key);
    metrics.add(Count::CacheWriteErrors);
  }
  if (!writesFail.exchange(!status.ok()) && !status.ok())
    logEvent(LogLevel::Warning, "cache_unwritable",
             {{"path", folder}, {"error", std::string(status.message())}});
}

DiskCache::Usage DiskCache::usage() {
  std::lock_guard lock(mutex);
  return {byKey.size(), totalBytes};
}

DiskCache::Usage DiskCache::clear() {
  Usage removed;
  for (const FoundEntry &entry : listEntries(folder, {})) {
    forget(entry.key);
    if (unlink(pathOf(entry.key).c_str()) == 0) {
      ++removed.entries;
      removed.bytes += diskSpace(entry.size);
    }
  }
  evictDownTo(0);
  return removed;
}

} // namespace kiln
