#include "tests/compiler/emit/Harness.h"

#include <gmock/gmock.h>

#include <cmath>
#include <execinfo.h>
#include <sys/mman.h>
#include <ucontext.h>

namespace kiln {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

CodePiece host(std::string text) {
  return pieceOf(PieceRole::Host, "host", std::move(text));
}

CodePiece kernel(std::string symbol, std::string text) {
  return pieceOf(PieceRole::Kernel, std::move(symbol), std::move(text));
}

CodePiece scaleBy(std::string symbol, int factor) {
  return kernel(std::move(symbol), llvm::formatv(R"(
    define float @self(float %x) {{
      %y = fmul float %x, {0}.0
      ret float %y
    })",
                                                 factor));
}

/// `bytes` of floats that count up from 0.
DataPiece counting(std::string symbol, uint64_t bytes) {
  return {std::move(symbol), bytes, [](std::span<std::byte> into) {
            for (size_t i = 0; i < into.size() / 4; ++i)
              reinterpret_cast<float *>(into.data())[i] = float(i);
          }};
}

/// `entry(i)` is `sinf(b(a(weights[i])))`, with `b` reached through a table.
Program chain(int first, int second) {
  return {.code = {scaleBy("a", first), scaleBy("b", second), host(R"(
    @weights = external constant float
    @table = internal constant [1 x ptr] [ptr @b]
    declare float @a(float)
    declare float @b(float)
    declare float @sinf(float)
    define float @entry(i64 %i) {
      %place = getelementptr float, ptr @weights, i64 %i
      %w = load float, ptr %place
      %x = call float @a(float %w)
      %b = load volatile ptr, ptr @table
      %y = call float %b(float %x)
      %z = call float @sinf(float %y)
      ret float %z
    }
    define ptr @data() {
      ret ptr @weights
    })")},
          .data = {counting("odd", 12), counting("weights", 1 << 20)}};
}

TEST(Emitter, LinksKernelsDataAndOutsideCalls) {
  Emitted emitted = EmitHarness().emit(chain(3, 5));
  EXPECT_EQ(emitted.load<float(int64_t)>("entry")(7), sinf(105));
  EXPECT_EQ(emitted.load<uintptr_t()>("data")() % 64, 0U);
  EXPECT_EQ(emitted.addressOf("a"), nullptr);
  EXPECT_THAT(emitted.facts.outsideCalls, ElementsAre("sinf"));
}

TEST(Emitter, CompilesEqualKernelsOnce) {
  Emitted emitted = EmitHarness().emit(chain(3, 3));
  EXPECT_EQ(emitted.kernelsCompiled, 1U);
  EXPECT_EQ(emitted.load<float(int64_t)>("entry")(7), sinf(63));
}

TEST(Emitter, LeavesOutWhatNoEntryReaches) {
  Program program = chain(3, 5);
  std::string without = EmitHarness().emit(program).artifact;
  program.code.push_back(scaleBy("unused", 9));
  EXPECT_TRUE(EmitHarness().emit(program).artifact == without);
}

TEST(Emitter, OutputDependsOnNeitherThreadsNorHistory) {
  for (const char *cpu : {"x86-64", "znver4", "neoverse-n1"}) {
    EmitHarness fresh, used;
    fresh.options.cpus = used.options.cpus = {cpu};
    used.threadCount = 4;
    used.emit(chain(7, 11));
    used.kernelCache.clear();
    EXPECT_TRUE(used.emit(chain(3, 5)).artifact ==
                fresh.emit(chain(3, 5)).artifact)
        << cpu;
  }
}

TEST(KernelCache, ReusesOnlyWhatIsEqual) {
  EmitHarness harness;
  std::string cold = harness.emit(chain(3, 5)).artifact;
  Emitted again = harness.emit(chain(3, 5));
  EXPECT_EQ(again.kernelsReused, 2U);
  EXPECT_TRUE(again.artifact == cold);

  Emitted edited = harness.emit(chain(5, 9));
  EXPECT_EQ(edited.kernelsReused, 1U);
  EXPECT_EQ(edited.load<float(int64_t)>("entry")(2), sinf(90));

  harness.options.features = {"+avx"};
  EXPECT_EQ(harness.emit(chain(3, 5)).kernelsReused, 0U);
}

TEST(KernelCache, ReplacesDamagedEntries) {
  EmitHarness harness;
  std::string cold = harness.emit(chain(3, 5)).artifact;
  auto intact = harness.kernelCache;
  const std::function<void(std::string &)> kDamages[] = {
      [](std::string &entry) { entry.clear(); },
      [](std::string &entry) { entry[entry.size() / 2] ^= 1; },
      [](std::string &entry) { entry.resize(entry.size() / 2); },
      [&](std::string &entry) {
        const std::string &first = intact.begin()->second;
        entry = entry == first ? intact.rbegin()->second : first;
      }};
  for (const auto &damage : kDamages) {
    for (auto &[key, entry] : harness.kernelCache)
      damage(entry);
    Emitted emitted = harness.emit(chain(3, 5));
    EXPECT_EQ(emitted.kernelsReused, 0U);
    EXPECT_TRUE(emitted.artifact == cold);
    EXPECT_TRUE(harness.kernelCache == intact);
  }
}

/// A loop whose addresses stand still, run either way, or depend on a load.
constexpr const char *kStreams = R"(
    define void @self(ptr %in, ptr %out, i64 %row, i64 %count) {
    entry:
      br label %loop
    loop:
      %i = phi i64 [0, %entry], [%next, %loop]
      %start = urem i64 %row, 5
      %fixed = getelementptr i32, ptr %in, i64 %start
      %forward = getelementptr i32, ptr %fixed, i64 %i
      %ahead = getelementptr i8, ptr %forward, i64 12
      %minus = mul i64 %i, -2
      %down = add i64 %minus, 90
      %backward = getelementptr i32, ptr %in, i64 %down
      %isOdd = trunc i64 %row to i1
      %either = select i1 %isOdd, ptr %fixed, ptr %in
      %chosen = getelementptr i32, ptr %either, i64 %i
      %a = load i32, ptr %fixed
      %b = load i32, ptr %ahead
      %c = load i32, ptr %backward
      %d = load i32, ptr %chosen
      %place = zext i32 %d to i64
      %gathered = getelementptr i32, ptr %in, i64 %place
      %e = load i32, ptr %gathered
      %ab = mul i32 %a, %b
      %abc = add i32 %ab, %c
      %sum = sub i32 %abc, %e
      %result = getelementptr i32, ptr %out, i64 %i
      store i32 %sum, ptr %result
      %next = add i64 %i, 1
      %more = icmp ne i64 %next, %count
      br i1 %more, label %loop, label %done
    done:
      ret void
    })";

TEST(StepAddresses, KeepsEveryKindOfAddress) {
  Emitted emitted =
      EmitHarness().emit({.code = {kernel("streams", kStreams), host(R"(
    declare void @streams(ptr, ptr, i64, i64)
    define ptr @entry() {
      ret ptr @streams
    })")}});
  using Streams = void(const int32_t *, int32_t *, int64_t, int64_t);
  Streams *streams = emitted.load<Streams *()>("entry")();
  std::array<int32_t, 100> in;
  for (int32_t i = 0; i < 100; ++i)
    in[i] = i * 37 % 100;
  for (auto [row, count] : {std::pair(7, 40), {8, 9}, {3, 1}}) {
    std::array<int32_t, 50> out{}, expected{};
    streams(in.data(), out.data(), row, count);
    for (int start = row % 5, i = 0; i < count; ++i)
      expected[i] = in[start] * in[start + i + 3] + in[90 - 2 * i] -
                    in[in[row % 2 * start + i]];
    EXPECT_EQ(out, expected);
  }
}

int countFrames() {
  void *frames[64];
  return backtrace(frames, 64);
}

TEST(Emitter, CodeCanBeUnwound) {
  Emitted emitted = EmitHarness().emit({.code = {host(R"(
    define i32 @entry(ptr %callback) {
      %frames = call i32 %callback()
      %others = sub i32 %frames, 1
      ret i32 %others
    })")}});
  int (*volatile direct)() = countFrames;
  EXPECT_EQ(emitted.load<int(int (*)())>("entry")(countFrames), direct());
}

TEST(Dispatch, KeepsArgumentsInRegistersAndOnTheStack) {
  EmitHarness harness;
  harness.options.cpus = {"x86-64", "x86-64-v2"};
  Emitted emitted = harness.emit({.code = {host(R"(
    define double @entry(i64 %a, i64, i64, i64, i64, i64 %f, i64 %g, double %x) {
      %af = sub i64 %a, %f
      %afg = mul i64 %af, %g
      %real = sitofp i64 %afg to double
      %sum = fadd double %real, %x
      ret double %sum
    })")}});
  using Long = int64_t;
  auto *entry =
      emitted.load<double(Long, Long, Long, Long, Long, Long, Long, double)>(
          "entry");
  // The first call asks the CPU, and the second remembers.
  EXPECT_EQ(entry(9, 0, 0, 0, 0, 2, 3, 0.5), 21.5);
  EXPECT_EQ(entry(8, 0, 0, 0, 0, 2, 3, 0.25), 18.25);
  EXPECT_EQ(emitted.load<int()>("cpu_supported")(), 1);
}

/// `entry` calls `outer`, which calls `inner` through a pointer.
Program nestedFrames() {
  return {.code = {kernel("inner", R"(
    define void @self() {
      %bytes = alloca [4000 x i8]
      store volatile i8 0, ptr %bytes
      ret void
    })"),
                   kernel("outer", R"(
    define void @self(ptr %callee) {
      %bytes = alloca [1000 x i8]
      call void %callee()
      store volatile i8 0, ptr %bytes
      ret void
    })"),
                   host(R"(
    declare void @inner()
    declare void @outer(ptr)
    define void @entry() {
      call void @outer(ptr @inner)
      ret void
    })")}};
}

TEST(Limits, StackCoversIndirectCalls) {
  EmitHarness harness;
  uint64_t bytes = harness.emit(nestedFrames()).facts.stackBytes.at("entry");
  EXPECT_GT(bytes, 5000U);
  EXPECT_LT(bytes, 5100U);

  harness.options.stackLimit = bytes;
  EXPECT_FALSE(harness.emit(nestedFrames()).excess);
  harness.options.stackLimit = bytes - 1;
  EXPECT_GT(harness.emit(nestedFrames()).excess.value_or(Excess()).ratio, 1);
}

TEST(Limits, ALargeFrameCannotStepOverAGuardPage) {
  EmitHarness harness;
  harness.options.stackLimit = 140000;
  auto *entry = harness
                    .emit({.code = {host(R"(
    define void @entry() {
      %bytes = alloca [100000 x i8]
      store volatile i8 0, ptr %bytes
      ret void
    })")}}).load<void()>("entry");
  constexpr size_t kBytes = 256 << 10;
  auto callWithGuard = [&](size_t guardDepth) {
    auto *stack =
        static_cast<char *>(mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(stack + kBytes - guardDepth, 4096, PROT_NONE);
    ucontext_t caller, callee;
    getcontext(&callee);
    callee.uc_stack = {.ss_sp = stack, .ss_size = kBytes};
    callee.uc_link = &caller;
    makecontext(&callee, entry, 0);
    swapcontext(&caller, &callee);
  };
  callWithGuard(128 << 10);
  EXPECT_DEATH(callWithGuard(32 << 10), "");
}

TEST(Limits, RefusesAStackWithoutBound) {
  auto refusal = [](const char *text) {
    return EmitHarness()
        .emit({.code = {host(text)}})
        .excess.value_or(Excess())
        .error.message;
  };
  EXPECT_THAT(refusal(R"(
    define void @entry() {
      call void @entry()
      ret void
    })"),
              HasSubstr("'entry' is recursive"));
  EXPECT_THAT(refusal(R"(
    define void @entry(i64 %count) {
      %bytes = alloca i8, i64 %count
      store volatile i8 0, ptr %bytes
      ret void
    })"),
              HasSubstr("'entry' has a frame of dynamic size"));
}

/// A function for the baseline CPU, from `From` to `To`, which are passed as
/// their bits.
template <typename To, typename From>
To (*conversion(const char *op, const char *from, const char *to))(From) {
  Emitted emitted = EmitHarness().emit(
      {.code = {host(llvm::formatv(R"(
    define i{4} @entry(i{3} %bits) {{
      %x = bitcast i{3} %bits to {1}
      %y = {0} {1} %x to {2}
      %result = bitcast {2} %y to i{4}
      ret i{4} %result
    })",
                                   op, from, to, 8 * sizeof(From),
                                   8 * sizeof(To)))}});
  EXPECT_THAT(emitted.facts.outsideCalls, ElementsAre());
  return emitted.load<To(From)>("entry");
}

llvm::APFloat converted(llvm::APFloat value, const llvm::fltSemantics &to) {
  bool isInexact = false;
  value.convert(to, llvm::APFloat::rmNearestTiesToEven, &isInexact);
  return value;
}

/// Tries each value of a 16-bit type, each tie between two, and the numbers on
/// both sides of each tie.
template <typename Wide>
void checkRounding(const char *wideName, const llvm::fltSemantics &wide,
                   const char *narrowName, const llvm::fltSemantics &narrow) {
  auto *round = conversion<uint16_t, Wide>("fptrunc", wideName, narrowName);
  Wide tie = Wide(1) << (llvm::APFloat::semanticsPrecision(wide) -
                         llvm::APFloat::semanticsPrecision(narrow) - 1);
  for (uint64_t bits = 0; bits < 1 << 16; ++bits) {
    Wide exact = converted({narrow, llvm::APInt(16, bits)}, wide)
                     .bitcastToAPInt()
                     .getZExtValue();
    for (Wide x : {exact, exact + tie - 1, exact + tie, exact + tie + 1}) {
      llvm::APFloat expected =
          converted({wide, llvm::APInt(8 * sizeof(Wide), x)}, narrow);
      llvm::APFloat found(narrow, llvm::APInt(16, round(x)));
      ASSERT_TRUE(expected.isNaN() ? found.isNaN()
                                   : found.bitwiseIsEqual(expected))
          << wideName << " " << x << " to " << narrowName;
    }
  }
}

TEST(Builtins, RoundToSixteenBits) {
  using F = llvm::APFloat;
  checkRounding<uint32_t>("float", F::IEEEsingle(), "half", F::IEEEhalf());
  checkRounding<uint32_t>("float", F::IEEEsingle(), "bfloat", F::BFloat());
  checkRounding<uint64_t>("double", F::IEEEdouble(), "half", F::IEEEhalf());
  checkRounding<uint64_t>("double", F::IEEEdouble(), "bfloat", F::BFloat());
}

TEST(Builtins, WidenEveryHalf) {
  auto *widen = conversion<uint32_t, uint16_t>("fpext", "half", "float");
  for (uint64_t bits = 0; bits < 1 << 16; ++bits)
    ASSERT_EQ(widen(bits),
              converted({llvm::APFloat::IEEEhalf(), llvm::APInt(16, bits)},
                        llvm::APFloat::IEEEsingle())
                  .bitcastToAPInt()
                  .getZExtValue());
}

TEST(Builtins, RaiseToIntegerPowers) {
  Emitted emitted = EmitHarness().emit({.code = {host(R"(
    define double @entry(double %x, i32 %n) {
      %y = call double @llvm.powi.f64.i32(double %x, i32 %n)
      ret double %y
    })")}});
  EXPECT_THAT(emitted.facts.outsideCalls, ElementsAre());
  auto *power = emitted.load<double(double, int32_t)>("entry");
  for (int32_t n : {0, 1, 2, 13, -1, -6, INT32_MAX, INT32_MIN})
    EXPECT_EQ(power(-2, n), std::pow(-2.0, n)) << n;
}

} // namespace
} // namespace kiln
