// The code on which both ends agree.

#include "proto/Address.h"
#include "proto/Digest.h"
#include "proto/Machine.h"
#include "tests/server/Harness.h"

namespace kiln::test {
namespace {

// The expected values come from Python's blake3 package, by the API's recipe.
TEST(Digest, IsTheOneThatTheApiDefines) {
  EXPECT_EQ(toHex(*digestOf(Blob(), 1)),
            "af1349b9f5f9a1a6a0404dea36dcc9499bcb25c9adc112b7cc9a93cae41f3262");
  std::string bytes(5 * kChunkBytes + 1, '\0');
  for (size_t i = 0; i < bytes.size(); ++i)
    bytes[i] = char(i % 251);
  TemporaryDirectory directory;
  writeFile(directory / "file", bytes);
  Blob file = *Blob::ofFile(openFile(directory / "file"));

  std::string expected =
      "c85e572bff270399918cdb4bc97ac8fcd747edbe0e8b1a2e702dbade05b0c0eb";
  EXPECT_EQ(toHex(*digestOf(Blob(bytes), 1)), expected);
  std::vector<uint64_t> fingerprints;
  EXPECT_EQ(toHex(*digestOf(file, 3, &fingerprints)), expected);
  EXPECT_EQ(fingerprints, *fingerprintsOf(Blob(bytes), 1));
  ASSERT_EQ(fingerprints.size(), bytes.size() / kFingerprintedBytes + 1);
  EXPECT_EQ(fingerprints.back(), fingerprintOf(bytes.substr(5 * kChunkBytes)));
  fs::resize_file(directory / "file", kChunkBytes);
  EXPECT_THAT(digestOf(file, 3), Fails(absl::StatusCode::kAborted, "shrank"));
}

TEST(Digest, FieldsDoNotRunTogether) {
  EXPECT_NE(hashFields({"ab", "c"}), hashFields({"a", "bc"}));
}

TEST(Address, KnowsWhatIsLocal) {
  for (const char *text :
       {"unix:/a b", "localhost:1", "127.9.0.1:1", "[::1]:1"}) {
    EXPECT_TRUE(Address::parse(text)->isLocal()) << text;
    EXPECT_EQ(Address::parse(text)->text(), text);
  }
  for (const char *text :
       {"0.0.0.0:1", "[::]:1", "127.0.0.1.example:1", "localhost.example:1"})
    EXPECT_FALSE(Address::parse(text)->isLocal()) << text;
  for (const std::string &text :
       Arguments{"", "unix:", "host", "host:", ":1", "host:65536", "::1:1",
                 "http://host:1", "unix:/" + std::string(107, 'x')})
    EXPECT_FALSE(Address::parse(text).ok()) << text;
}

TEST(Machine, ObeysTheTightestControlGroup) {
  TemporaryDirectory root;
  Machine large{64, 1000};
  EXPECT_EQ(large.withinCgroups(root.path).cpus, 64);

  writeFile(root / "proc/self/cgroup", "0::/pod/container\n");
  writeFile(root / "sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
  writeFile(root / "sys/fs/cgroup/pod/memory.max", "max\n");
  writeFile(root / "sys/fs/cgroup/pod/container/cpu.max", "max 100000\n");
  writeFile(root / "sys/fs/cgroup/pod/container/memory.max", "300\n");
  EXPECT_EQ(large.withinCgroups(root.path).cpus, 3);
  EXPECT_EQ(large.withinCgroups(root.path).memoryBytes, 300);

  writeFile(root / "proc/self/cgroup",
            "2:memory:/absent\n1:cpu,cpuacct:/job\n");
  writeFile(root / "sys/fs/cgroup/memory/memory.limit_in_bytes", "200\n");
  writeFile(root / "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  writeFile(root / "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  writeFile(root / "sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us",
            "200000\n");
  writeFile(root / "sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us",
            "100000\n");
  EXPECT_EQ(large.withinCgroups(root.path).cpus, 2);
  EXPECT_EQ(large.withinCgroups(root.path).memoryBytes, 200);
}

} // namespace
} // namespace kiln::test
