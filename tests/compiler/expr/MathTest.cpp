// Holds each math function to the bound that docs/numerics.md gives it, against
// libm in the next wider type. KILN_SWEEP_BITS=N tries about 2^N arguments of
// each kind, and prints the greatest errors; 32 takes in every f32.

#include "compiler/expr/Math.h"

#include "compiler/Compiler.h"
#include "compiler/expr/Build.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/fold/Evaluate.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <numbers>
#include <random>

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

namespace kiln {
namespace {

using enum MathFunction;

template <typename T>
using Wider = std::conditional_t<sizeof(T) == 4, double, long double>;
template <typename T>
using Word = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

template <typename T> T libm(MathFunction function, T x, T y) {
  using Unary = T (*)(T);
  static const Unary unaries[] = {
      std::acos, std::acosh, std::asin,  std::asinh, std::atan,
      nullptr,   std::atanh, std::cbrt,  std::cos,   std::cosh,
      std::erf,  std::erfc,  std::exp,   std::exp2,  std::expm1,
      nullptr,   std::log,   std::log10, std::log1p, std::log2,
      nullptr,   std::sin,   std::sinh,  std::tan,   std::tanh};
  if (Unary unary = unaries[int(function)])
    return unary(x);
  return function == Atan2 ? std::atan2(x, y)
         : function == Pow ? std::pow(x, y)
                           : std::fmod(x, y);
}

bool isBinary(MathFunction function) {
  return function == Atan2 || function == Fmod || function == Pow;
}

/// Zeros, infinities, NaN and the sign have to be right exactly. A result that
/// overflows counts as the power of two after the largest number.
template <typename T> double ulpsOff(T found, Wider<T> exact) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(found) || std::isnan(exact))
    return std::isnan(found) == std::isnan(exact) ? 0 : INFINITY;
  if (std::signbit(found) != std::signbit(exact))
    return INFINITY;
  if (exact == 0 || std::isinf(exact))
    return found == exact ? 0 : INFINITY;
  static const Wider<T> top = std::ldexp(Wider<T>(1), Limits::max_exponent);
  Wider<T> size = std::min(std::abs(exact), top);
  T normal = std::clamp<Wider<T>>(size, Limits::min(), Limits::max());
  T power = std::bit_cast<T>(std::bit_cast<Word<T>>(normal) &
                             std::bit_cast<Word<T>>(Limits::infinity()));
  // Narrowing may have rounded up to the next power of two.
  if (power > size && power > Limits::min())
    power /= 2;
  return std::abs(std::min<Wider<T>>(std::abs(found), top) - size) /
         (Wider<T>(power) * Limits::epsilon());
}

/// Empty where the table leaves the function to libm.
std::optional<double> documentedBound(MathFunction function, Scalar type) {
  auto page = llvm::MemoryBuffer::getFile(KILN_DOCS "/numerics.md");
  std::string start = "\n| `" + std::string(nameOf(function)) + "` |";
  llvm::StringRef cells = (*page)->getBuffer().split(start).second;
  EXPECT_FALSE(cells.empty()) << "the table has no row for" << start;
  if (type == Scalar::F64)
    cells = cells.split('|').second;
  double bound = 0;
  if (cells.split('|').first.trim().getAsDouble(bound))
    return std::nullopt;
  return bound;
}

template <typename T> struct Arguments {
  void add(T first, T second) {
    x.push_back(first);
    y.push_back(second);
  }
  std::vector<T> x, y;
};

template <typename T> Arguments<T> edgeCases(MathFunction function) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> edges;
  for (T size : std::initializer_list<T>{0,
                                         Limits::denorm_min(),
                                         Limits::min(),
                                         Limits::epsilon(),
                                         0.5,
                                         1,
                                         2,
                                         3,
                                         10,
                                         0x1p23,
                                         0x1p23 + 1,
                                         0x1p24,
                                         0x1p31,
                                         0x1p63,
                                         Limits::max(),
                                         std::log(Limits::max()),
                                         std::log(Limits::denorm_min()),
                                         Limits::max_exponent,
                                         Limits::infinity(),
                                         Limits::quiet_NaN()})
    for (T near : {size, std::nextafter(size, T(0)),
                   std::nextafter(size, Limits::infinity())})
      edges.insert(edges.end(), {near, -near});
  Arguments<T> arguments;
  for (T x : edges)
    for (T y : ArrayRef(edges).take_front(isBinary(function) ? -1 : 1))
      arguments.add(x, y);
  return arguments;
}

constexpr int kBatchBits = 13;

/// One part in `batches` of all bit patterns, evenly spread.
template <typename T>
void addPatterns(Arguments<T> &arguments, int bits, uint64_t batch,
                 std::mt19937_64 &random) {
  int loose = 8 * sizeof(T) - bits;
  for (uint64_t i = batch << kBatchBits; i < (batch + 1) << kBatchBits; ++i) {
    uint64_t noise = random();
    arguments.add(std::bit_cast<T>(Word<T>(
                      i << loose | (noise & ((uint64_t(1) << loose) - 1)))),
                  std::bit_cast<T>(Word<T>(std::rotl(noise, 32))));
  }
}

/// Where the functions bend, and near their zeros.
template <typename T>
void addTypical(Arguments<T> &arguments, std::mt19937_64 &random) {
  auto within = [&](double size) { return int64_t(random()) * 0x1p-63 * size; };
  for (int i = 0; i < 1 << kBatchBits; i += 8) {
    for (double size : {1, 4, 12, 110})
      arguments.add(within(size), within(120 / size));
    arguments.add(within(750), std::round(within(13)));
    double nearOne = within(std::ldexp(1, -int(random() % 24)));
    arguments.add(1 + nearOne, within(90) / nearOne);
    arguments.add(nearOne - 1, std::round(within(1000)));
    arguments.add(std::round(within(1 << random() % 30)) * std::numbers::pi / 2,
                  within(2));
  }
}

/// Computes the function at each pair of arguments.
template <typename T>
using Implementation = std::function<void(const Arguments<T> &, T *)>;

template <typename T>
constexpr Scalar kScalar = sizeof(T) == 4 ? Scalar::F32 : Scalar::F64;

Expr callOnBuffers(MathFunction function, Scalar type, Expr i) {
  Exprs args{load(i.pool(), type, 0, i), load(i.pool(), type, 1, i)};
  return callMath(function, ArrayRef(args).take_front(1 + isBinary(function)));
}

template <typename T>
Implementation<T> folded(MathFunction function, bool fuses) {
  return [=](const Arguments<T> &arguments, T *results) {
    ExprPool pool;
    Expr i = pool.var(arguments.x.size());
    Expr value = expandMath(callOnBuffers(function, kScalar<T>, i));
    if (fuses)
      value = rewrite(value, Op::MulAdd,
                      [](Expr e) { return build(Op::Fma, e->type, e->args); });
    auto bytesOf = [&](int64_t buffer) {
      return std::as_bytes(std::span(buffer ? arguments.y : arguments.x));
    };
    EXPECT_TRUE(evaluate(
        {{i}, i, value}, bytesOf,
        std::as_writable_bytes(std::span(results, arguments.x.size()))));
  };
}

class InMemory : public Environment {
public:
  std::span<std::byte> allocateArtifact(size_t size) override {
    artifact.assign(size, std::byte());
    return artifact;
  }
  std::vector<std::byte> artifact;
};

std::string moduleFor(MathFunction function, Scalar type) {
  return llvm::formatv(
      R"(func.func @f(%x: tensor<?x{0}>, %y: tensor<?x{0}>) -> tensor<?x{0}> {{
        %z = linalg.map ins(%x, %y : tensor<?x{0}>, tensor<?x{0}>)
            outs(%x : tensor<?x{0}>) (%a: {0}, %b: {0}, %out: {0}) {{
          %c = math.{1} {2} : {0}
          linalg.yield %c : {0}
        }
        return %z : tensor<?x{0}>
      })",
      nameOf(type), function == Pow ? "powf" : nameOf(function),
      isBinary(function) ? "%a, %b" : "%a");
}

template <typename T>
Implementation<T> compiled(MathFunction function, const std::string &cpu) {
  static Compiler compiler;
  InMemory memory;
  CompileResult result =
      compiler.compile(Source(moduleFor(function, kScalar<T>)),
                       {.cpus = {cpu}, .emit = EmitKind::SharedObject}, memory);
  EXPECT_EQ(result.outcome, Outcome::Compiled);
  // The file stays open, since the loader knows a library by its path.
  int file = memfd_create("math", 0);
  EXPECT_GT(write(file, memory.artifact.data(), result.artifactSize), 0);
  void *library =
      dlopen(("/proc/self/fd/" + std::to_string(file)).c_str(), RTLD_NOW);
  using Entry = int(void *, const T *, int64_t, const T *, int64_t, T *);
  auto *entry = reinterpret_cast<Entry *>(dlsym(library, "f"));
  return [entry](const Arguments<T> &in, T *results) {
    ASSERT_NE(entry, nullptr);
    int64_t count = in.x.size();
    EXPECT_EQ(entry(nullptr, in.x.data(), count, in.y.data(), count, results),
              0);
  };
}

/// One CPU for each way of computing that this machine can run.
std::vector<std::string> runnableCpus() {
#ifdef __x86_64__
  std::vector<std::string> cpus = {"x86-64"};
  if (__builtin_cpu_supports("x86-64-v3"))
    cpus.push_back("x86-64-v3");
  if (__builtin_cpu_supports("x86-64-v4"))
    cpus.push_back("x86-64-v4");
  return cpus;
#else
  return {"cortex-a53"};
#endif
}

template <typename T>
void sweep(MathFunction function, double bound,
           ArrayRef<Implementation<T>> implementations) {
  const char *asked = std::getenv("KILN_SWEEP_BITS");
  int bits = asked ? std::clamp(std::atoi(asked), kBatchBits, 32) : 15;
  std::mt19937_64 random(1);
  double worst = 0;
  std::array<T, 3> worstCase{};
  Arguments<T> arguments = edgeCases<T>(function);
  for (uint64_t batch = 0; batch < 1U << (bits - kBatchBits); ++batch) {
    addPatterns(arguments, bits, batch, random);
    if (bits < 32)
      addTypical(arguments, random);
    std::vector<Wider<T>> exact;
    for (auto [x, y] : llvm::zip(arguments.x, arguments.y))
      exact.push_back(libm<Wider<T>>(function, x, y));
    std::vector<T> found(exact.size());
    for (const Implementation<T> &implementation : implementations) {
      implementation(arguments, found.data());
      for (size_t i = 0; i < found.size(); ++i)
        if (double error = ulpsOff(found[i], exact[i]); error > worst) {
          worst = error;
          worstCase = {arguments.x[i], arguments.y[i], found[i]};
        }
    }
    arguments = {};
  }
  char line[200];
  std::snprintf(line, sizeof line, "f%zu %s(%a, %a) is %a: %.2f ULP\n",
                8 * sizeof(T), nameOf(function).data(), worstCase[0],
                worstCase[1], worstCase[2], worst);
  EXPECT_LE(worst, bound) << line;
  if (asked)
    std::fputs(line, stdout);
}

class MathTest : public testing::TestWithParam<int> {
protected:
  template <typename T> void checkFolded() {
    std::optional<double> bound = documentedBound(function, kScalar<T>);
    ExprPool pool;
    ASSERT_EQ(hasExpansion(callOnBuffers(function, kScalar<T>, pool.var(2))),
              bound.has_value());
    if (bound)
      sweep<T>(function, *bound,
               {folded<T>(function, false), folded<T>(function, true)});
  }

  template <typename T> void checkCompiled() {
    std::optional<double> bound = documentedBound(function, kScalar<T>);
    if (!bound)
      return;
    std::vector<Implementation<T>> kernels;
    for (const std::string &cpu : runnableCpus())
      kernels.push_back(compiled<T>(function, cpu));
    sweep<T>(function, *bound, kernels);
  }

  MathFunction function = MathFunction(GetParam());
};

TEST_P(MathTest, Folded) {
  checkFolded<float>();
  checkFolded<double>();
}

TEST_P(MathTest, Compiled) {
  checkCompiled<float>();
  checkCompiled<double>();
}

INSTANTIATE_TEST_SUITE_P(Each, MathTest, testing::Range(0, int(Tanh) + 1),
                         [](const auto &info) {
                           return std::string(nameOf(MathFunction(info.param)));
                         });

} // namespace
} // namespace kiln
