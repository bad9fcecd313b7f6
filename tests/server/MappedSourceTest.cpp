#include "server/worker/MappedSource.h"
#include "tests/server/Harness.h"

#include <unistd.h>

namespace kiln::test {
namespace {

constexpr uint64_t kBlock = kFingerprintedBytes;

struct MappedSourceTest : testing::Test {
  MappedSourceTest() {
    writeFile(directory / "module", bytes);
    file = openFile(directory / "module");
  }

  Mapping map() const {
    return *Mapping::ofFile(file.get(), bytes.size(), /*writable=*/false);
  }

  static std::string read(const Source &source, uint64_t offset, size_t size) {
    std::string buffer(size, '\0');
    return std::string(source.view(offset, buffer));
  }

  TemporaryDirectory directory;
  std::string bytes = largeModule("");
  std::vector<uint64_t> fingerprints = *fingerprintsOf(Blob(bytes), 1);
  Descriptor file;
};

TEST_F(MappedSourceTest, GivesEveryRange) {
  MappedSource checked(map(), fingerprints), unchecked(map(), {});
  for (uint64_t offset :
       {0UL, 1UL, kBlock - 1, kBlock, kHugePageBytes - 3, bytes.size() - kBlock,
        bytes.size() - 1, bytes.size()})
    for (size_t size : {0UL, 1UL, kBlock, 2 * kBlock + 1, bytes.size()}) {
      SCOPED_TRACE(std::to_string(size) + " at " + std::to_string(offset));
      EXPECT_TRUE(read(checked, offset, size) == bytes.substr(offset, size));
      EXPECT_TRUE(read(unchecked, offset, size) == bytes.substr(offset, size));
    }
  EXPECT_FALSE(checked.hasChanged());
}

TEST_F(MappedSourceTest, NoticesAnEditThatItReadsThoughItIsUndone) {
  // In the first, a middle and the last of the blocks that are read.
  for (uint64_t at : {kBlock + 9, 2 * kBlock, 3 * kBlock + 1}) {
    MappedSource source(map(), fingerprints);
    read(source, kBlock + 5, 2 * kBlock);
    char other = char(bytes[at] ^ 1);
    ASSERT_EQ(pwrite(file.get(), &other, 1, at), 1);
    read(source, 0, kBlock);
    EXPECT_FALSE(source.hasChanged());
    read(source, kBlock + 5, 2 * kBlock);
    ASSERT_EQ(pwrite(file.get(), &bytes[at], 1, at), 1);
    EXPECT_TRUE(source.hasChanged());
  }
}

} // namespace
} // namespace kiln::test
