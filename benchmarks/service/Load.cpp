// Load on one kilnd with the real compiler, over loopback. Each case prints
// its figures, and fails on any wrong answer.

#include "proto/PrivateServer.h"
#include "tests/server/Harness.h"

#include <absl/strings/str_format.h>
#include <absl/strings/substitute.h>

#include <csignal>

namespace kiln::test {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int kClients = 8;

double secondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

Arguments withRealCompiler(Arguments flags = {}) {
  flags.insert(flags.end(),
               {"--worker-program", ownProgramDirectory() / "kiln-worker"});
  return flags;
}

/// A module, and the artifact that a compile without any cache gave for it.
struct Sample {
  std::string module, artifact;
};

/// Adds a constant of `size` seeded floats to its argument.
std::string moduleOfSize(size_t size) {
  std::mt19937 random(size);
  std::string hex;
  for (size_t i = 0; i < size; ++i)
    absl::StrAppendFormat(&hex, "%04X803F", random() & 0xffff);
  return absl::Substitute(R"(func.func @forward(%x: $0) -> $0 {
  %weights = arith.constant dense<"0x$1"> : $0
  %sum = arith.addf %x, %weights : $0
  return %sum : $0
}
)",
                          absl::StrCat("tensor<", size, "xf32>"), hex);
}

Sample sampleOfSize(const Server &server, size_t size) {
  std::string module = moduleOfSize(size);
  CompileJob job = jobFor(module);
  job.policy.set_no_cache(true);
  v1::CompileResult result = server.client().compile(job).value();
  EXPECT_EQ(result.outcome(), v1::OUTCOME_COMPILED) << result.DebugString();
  return {module, result.artifact()};
}

/// Has `kClients` threads share `count` requests, each on its own connection
/// to one of `addresses`.
void flood(const Arguments &addresses, int count,
           const std::function<void(Client &, int)> &request) {
  std::atomic<int> next = 0;
  std::vector<std::jthread> threads(kClients);
  for (int i = 0; i < kClients; ++i)
    threads[i] = std::jthread([&, i] {
      Client client = clientOf({.servers = {addresses[i % addresses.size()]}});
      for (int number; (number = next++) < count;)
        request(client, number);
    });
}

/// The resident MiB and the open descriptors of a process.
std::pair<double, int> footprintOf(pid_t pid) {
  fs::path process = "/proc/" + std::to_string(pid);
  double pages = 0;
  std::ifstream(process / "statm") >> pages >> pages;
  return {pages * getpagesize() / (1 << 20),
          std::distance(fs::directory_iterator(process / "fd"), {})};
}

TEST(Load, TwoHundredClients) {
  Server server(withRealCompiler());
  Sample sample = sampleOfSize(server, 1000);
  std::vector<Client> clients;
  std::vector<std::future<Result>> results(200);
  clients.reserve(results.size());
  uint64_t before = server.info().compiles();
  for (auto &result : results)
    result = compileLater(clients.emplace_back(server.client()),
                          jobFor(sample.module));
  for (auto &result : results)
    expectArtifact(result.get(), sample.artifact);
  EXPECT_EQ(server.info().compiles() - before, 1);
}

TEST(Load, Hits) {
  constexpr int kHits = 30'000;
  Server server(withRealCompiler());
  Sample sample = sampleOfSize(server, 256);
  expectArtifact(server.client().compile(jobFor(sample.module)),
                 sample.artifact);
  for (const std::string &address : {server.unixAddress, server.tcpAddress}) {
    Clock::time_point start = Clock::now();
    flood({address}, kHits, [&](Client &client, int) {
      EXPECT_EQ(expectArtifact(client.compile(jobFor(sample.module)),
                               sample.artifact),
                v1::ORIGIN_CACHE);
    });
    absl::PrintF("%s: %.0f hits a second\n",
                 address == server.tcpAddress ? "TCP" : "Unix socket",
                 kHits / secondsSince(start));
  }
}

/// Makes requests of every kind, and counts how they end. Thread-safe.
class Mix {
public:
  explicit Mix(const Server &server) : large(sampleOfSize(server, 300'000)) {
    for (size_t size = 1; size <= 32; ++size)
      small.push_back(sampleOfSize(server, 7 * size));
  }

  void request(Client &client, int number) {
    std::minstd_rand random(number * 2654435761U);
    int dice = random() % 1000;
    bool isBad = dice < 30, isCancelled = dice >= 30 && dice < 40;
    const Sample &sample =
        random() % 200 == 0 ? large : small[random() % small.size()];
    // A comment at the end gives a new key and the same artifact.
    std::string module = sample.module;
    if (isBad)
      module.resize(1 + random() % (module.size() - 2));
    else if (dice < 60)
      module += "// " + std::to_string(number);

    CompileJob job = jobFor(module);
    job.policy.set_no_cache(dice >= 35 && dice < 43);
    if (isCancelled)
      job.timeout = std::chrono::milliseconds(1 + random() % 30);
    std::string ending = judge(client.compile(job), sample, isBad, isCancelled);
    std::lock_guard lock(mutex);
    ++endings[ending];
  }

  void print() const {
    for (const auto &[ending, count] : endings)
      absl::PrintF("%7d %s\n", count, ending);
  }

private:
  static std::string judge(const Result &result, const Sample &sample,
                           bool isBad, bool isCancelled) {
    if (isCancelled && absl::IsDeadlineExceeded(result.status()))
      return "cancelled";
    if (!result.ok()) {
      ADD_FAILURE() << result.status();
      return "unserved";
    }
    if (result->outcome() == v1::OUTCOME_CRASHED) {
      EXPECT_THAT(result->diagnostics(0).message(), HasSubstr("Killed"));
      return "told that the worker was killed";
    }
    if (!isBad)
      return v1::Origin_Name(expectArtifact(result, sample.artifact));
    EXPECT_EQ(result->outcome(), v1::OUTCOME_REJECTED);
    EXPECT_GT(result->diagnostics_size(), 0);
    return "rejected";
  }

  std::vector<Sample> small;
  Sample large;
  std::mutex mutex;
  std::map<std::string, int> endings;
};

TEST(Load, Soak) {
  constexpr int kRounds = 10, kRequestsPerRound = 10'000;
  Server server(withRealCompiler({"--cache-size=8MiB"}));
  pid_t pid = server.process->pid();
  Mix mix(server);
  std::vector<std::pair<double, int>> footprints;
  for (int round = 0; round < kRounds; ++round) {
    flood({server.unixAddress, server.tcpAddress}, kRequestsPerRound,
          [&](Client &client, int number) {
            if (number % 500 == 0)
              if (std::vector<pid_t> workers = childrenOf(pid);
                  !workers.empty())
                kill(workers[number / 500 % workers.size()], SIGKILL);
            mix.request(client, round * kRequestsPerRound + number);
          });
    std::this_thread::sleep_for(200ms);
    auto [mebibytes, descriptors] = footprints.emplace_back(footprintOf(pid));
    absl::PrintF("%6d requests: %.1f MiB, %d descriptors\n",
                 (round + 1) * kRequestsPerRound, mebibytes, descriptors);
  }
  mix.print();
  EXPECT_LT(footprints.back().first, 1.25 * footprints[1].first);
  EXPECT_LT(footprints.back().second, footprints[1].second + 10);
  EXPECT_LE(server.info().cache().bytes(), 8 << 20);
}

TEST(Load, ServerKilledAtRandomMoments) {
  Server server(withRealCompiler());
  Sample sample = sampleOfSize(server, 2'000'000);
  std::mt19937 random(1);
  int hits = 0;
  for (int round = 0; round < 50; ++round) {
    std::string module = sample.module + "// " + std::to_string(round);
    Client client = server.client();
    // Storing a large artifact starts when its download does.
    std::atomic<bool> isStoring = false;
    CompileJob job = jobFor(module);
    job.onProgress = [&](const Progress &progress) {
      isStoring = progress.stage == Progress::Stage::Download;
    };
    auto interrupted = compileLater(client, job);
    if (round % 2 == 0)
      ASSERT_TRUE(eventually([&] { return isStoring.load(); }));
    std::this_thread::sleep_for(random() % (round % 2 ? 100'000 : 10'000) *
                                1us);
    server.killNow();
    if (Result result = interrupted.get(); result.ok())
      expectArtifact(result, sample.artifact);
    server.start();
    hits += expectArtifact(client.compile(jobFor(module)), sample.artifact) ==
            v1::ORIGIN_CACHE;
  }
  absl::PrintF("50 kills; %d left a whole entry, the others none\n", hits);
}

TEST(Load, StartWithALargeCache) {
  constexpr int kEntries = 200'000;
  Server server(withRealCompiler());
  for (int entries : {0, kEntries}) {
    server.stop();
    for (int i = 0; i < entries; ++i)
      writeFile(server.directory /
                    absl::StrFormat("cache/entries/%064x.kiln", i),
                "");
    Clock::time_point start = Clock::now();
    server.start();
    absl::PrintF("%d entries: listening after %.0f ms\n", entries,
                 1000 * secondsSince(start));
  }
  EXPECT_TRUE(
      eventually([&] { return server.info().cache().entries() == kEntries; }));
}

} // namespace
} // namespace kiln::test
