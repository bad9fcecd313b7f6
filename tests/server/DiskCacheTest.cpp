#include "server/cache/DiskCache.h"

#include "proto/Digest.h"
#include "server/telemetry/Log.h"
#include "tests/server/Harness.h"

#include <sys/stat.h>

namespace kiln::test {
namespace {

using namespace std::chrono_literals;

class DiskCacheTest : public testing::Test {
protected:
  static void SetUpTestSuite() { startLog(LogLevel::Error); }

  /// Each small entry takes one block of 4096 bytes.
  void open(uint64_t blocks) {
    cache.emplace(directory.path, blocks * 4096, metrics);
  }
  static std::string keyOf(const std::string &name) {
    return toHex(hashFields({name}));
  }
  fs::path pathOf(const std::string &name) {
    return directory / "entries" / (keyOf(name) + ".kiln");
  }

  void store(const std::string &name, const std::string &payload = "payload") {
    cache->store(keyOf(name),
                 *encodeEntry(keyOf(name), {Blob(payload), "metadata"}));
  }
  bool has(const std::string &name) {
    return cache->find(keyOf(name)).has_value();
  }

  TemporaryDirectory directory;
  Metrics metrics;
  std::optional<DiskCache> cache;
};

TEST_F(DiskCacheTest, EveryFlippedByteAndEveryCutIsAMiss) {
  open(10);
  store("a");
  std::optional<Entry> entry = cache->find(keyOf("a"));
  ASSERT_TRUE(entry);
  EXPECT_EQ(*entry->payload.read(), "payload");
  EXPECT_EQ(entry->metadata, "metadata");

  std::string good = readFile(pathOf("a"));
  for (size_t i = 0; i < good.size(); ++i) {
    std::string flipped = good;
    flipped[i] ^= 1;
    for (const std::string &bad :
         {flipped, good.substr(0, i), good.substr(i + 1)}) {
      writeFile(pathOf("a"), bad);
      EXPECT_FALSE(has("a")) << i;
      EXPECT_FALSE(fs::exists(pathOf("a")));
    }
  }
}

TEST_F(DiskCacheTest, ALargeEntryIsCheckedToo) {
  open(1000);
  store("a", largeModule(""));
  ASSERT_TRUE(has("a"));
  std::string bytes = readFile(pathOf("a"));
  bytes[2 * kChunkBytes + 5] ^= 1;
  writeFile(pathOf("a"), bytes);
  EXPECT_FALSE(has("a"));
}

TEST_F(DiskCacheTest, AnEntryUnderAnotherKeyIsAMiss) {
  open(10);
  store("a");
  fs::copy_file(pathOf("a"), pathOf("b"));
  EXPECT_FALSE(has("b"));
}

TEST_F(DiskCacheTest, SurvivesWhatHappensToItsDirectory) {
  open(10);
  store("a");
  fs::remove_all(directory / "entries");
  EXPECT_FALSE(has("a"));
  EXPECT_EQ(cache->usage().bytes, 0);

  writeFile(directory / "entries", "in the way");
  store("a");
  EXPECT_EQ(metrics.get(Count::CacheWriteErrors), 1);
  fs::remove(directory / "entries");
  store("a");
  EXPECT_TRUE(has("a"));

  mkfifo(pathOf("b").c_str(), 0600);
  EXPECT_FALSE(has("b"));
}

TEST_F(DiskCacheTest, EvictsTheLeastRecentlyUsed) {
  open(2);
  store("a");
  store("b");
  EXPECT_TRUE(has("a"));
  store("c");
  store("too large", std::string(3 * 4096, 'x'));
  EXPECT_FALSE(has("b"));
  EXPECT_FALSE(has("too large"));
  EXPECT_TRUE(has("a") && has("c"));
  EXPECT_EQ(cache->usage().bytes, 2 * 4096);
}

TEST_F(DiskCacheTest, ARestartKeepsTheNewestAndOtherPeoplesFiles) {
  open(10);
  fs::path partial = pathOf("d").native() + "-partial-abcdef";
  std::vector<fs::path> foreign = {directory / "entries/notes.kiln",
                                   directory / "entries" / keyOf("e"),
                                   directory / (keyOf("f") + ".kiln")};
  for (const fs::path &path : foreign)
    writeFile(path, "mine");
  writeFile(partial, "torn");
  store("new");
  store("old");
  for (const fs::path &path : {partial, pathOf("old")})
    fs::last_write_time(path, fs::last_write_time(path) - 1h);

  open(1);
  EXPECT_TRUE(eventually([&] { return !fs::exists(pathOf("old")); }));
  EXPECT_FALSE(fs::exists(partial));
  EXPECT_TRUE(has("new"));
  EXPECT_EQ(cache->clear().entries, 1);
  EXPECT_FALSE(has("new"));
  for (const fs::path &path : foreign)
    EXPECT_EQ(readFile(path), "mine");
}

} // namespace
} // namespace kiln::test
