#include "client/NativeCpu.h"

#include <gmock/gmock.h>

namespace kiln {
namespace {

TEST(NativeCpu, BecomesANameAndTheCallersFeaturesWin) {
  v1::CompileOptions implicit, spelled;
  spelled.add_cpus("native");
  spelled.add_features("-fma");
  ASSERT_TRUE(resolveNativeCpu(implicit).ok() &&
              resolveNativeCpu(spelled).ok());
  EXPECT_THAT(spelled.cpus(), testing::ElementsAre(testing::Ne("native")));
  implicit.add_features("-fma");
  EXPECT_EQ(spelled.DebugString(), implicit.DebugString());
}

TEST(NativeCpu, LeavesNamedCpusAloneAndJoinsNoList) {
  v1::CompileOptions options;
  options.add_cpus("haswell");
  ASSERT_TRUE(resolveNativeCpu(options).ok());
  EXPECT_EQ(options.ShortDebugString(), "cpus: \"haswell\"");
  options.add_cpus("native");
  EXPECT_TRUE(absl::IsInvalidArgument(resolveNativeCpu(options)));
}

} // namespace
} // namespace kiln
