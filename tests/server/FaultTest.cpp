// Workers that die, clients that leave or stall, overload, limits and signals.

#include "proto/Digest.h"
#include "tests/server/Harness.h"

#include <csignal>
#include <sys/resource.h>

namespace kiln::test {
namespace {

using namespace std::chrono_literals;
using enum absl::StatusCode;

/// Expects a failure that is not cached and costs no other request.
void expectFailure(Server &server, const Result &result, v1::Outcome outcome,
                   const std::string &message) {
  ASSERT_TRUE(result.ok()) << result.status();
  EXPECT_EQ(result->outcome(), outcome);
  ASSERT_EQ(result->diagnostics_size(), 1);
  EXPECT_THAT(result->diagnostics(0).message(), HasSubstr(message));
  EXPECT_THAT(result->DebugString(), HasSubstr("to reproduce"));
  EXPECT_THAT(server.entries(), testing::IsEmpty());
  Client client = server.client();
  expectEcho(client, "next");
}

TEST(Fault, ACrashNamesItsPhaseToTheUserAlone) {
  Server server;
  Result result = server.client().compile(jobFor("crash confidential"));
  expectFailure(server, result, v1::OUTCOME_CRASHED,
                "Aborted) in phase 'graph'");
  EXPECT_THAT(result->DebugString(), HasSubstr("last words: confidential"));
  EXPECT_THAT(server.process->output(), Not(HasSubstr("confidential")));
}

TEST(Fault, AKilledWorkerCostsOneRequest) {
  Server server;
  Client client = server.client();
  auto result = compileLater(client, jobFor("hold"));
  kill(server.awaitHeldWorkers().at(0), SIGKILL);
  expectFailure(server, result.get(), v1::OUTCOME_CRASHED, "Killed");
}

TEST(Fault, AWorkerKilledWhileIdleCostsNone) {
  Server server;
  Client client = server.client();
  pid_t worker = childrenOf(server.process->pid()).at(0);
  kill(worker, SIGKILL);
  ASSERT_TRUE(eventually([&] { return !isRunning(worker); }));
  expectEcho(client, "next");
}

TEST(Fault, TimeLimit) {
  Server server({"--max-seconds=1"});
  expectFailure(server, server.client().compile(jobFor("hold")),
                v1::OUTCOME_OVER_LIMIT, "time limit of 1 s in phase 'held'");
}

TEST(Fault, MemoryLimit) {
  Server server({"--max-memory=64MiB"});
  expectFailure(server, server.client().compile(jobFor("grow")),
                v1::OUTCOME_OVER_LIMIT, "memory limit of 64 MiB");
}

TEST(Fault, SizeLimits) {
  Server server({"--max-artifact-size=1GiB", "--max-module-size=100"});
  Client client = server.client();
  EXPECT_THAT(client.compile(jobFor(std::string(101, 'x'))),
              Fails(kOutOfRange, "--max-module-size"));
  expectFailure(server, client.compile(jobFor("allocate 4000000000000")),
                v1::OUTCOME_OVER_LIMIT, "artifact limit of 1024 MiB");
}

TEST(Fault, TheCompileDiesWithItsLastWaiter) {
  Server server;
  Client client = server.client();
  std::atomic<bool> firstLeaves = false, secondLeaves = false,
                    secondWaits = false;
  CompileJob job = jobFor("hold");
  job.cancelled = &firstLeaves;
  auto first = compileLater(client, job);
  pid_t worker = server.awaitHeldWorkers().at(0);
  job.cancelled = &secondLeaves;
  job.onProgress = [&](const Progress &) { secondWaits = true; };
  auto second = compileLater(client, job);
  ASSERT_TRUE(eventually([&] { return secondWaits.load(); }));

  firstLeaves = true;
  EXPECT_THAT(first.get(), Fails(kCancelled, ""));
  secondWaits = false;
  EXPECT_TRUE(eventually([&] { return secondWaits.load(); }));
  EXPECT_TRUE(isRunning(worker));
  secondLeaves = true;
  EXPECT_THAT(second.get(), Fails(kCancelled, ""));
  EXPECT_TRUE(eventually([&] { return !isRunning(worker); }));
}

TEST(Fault, ADeadlineEndsTheCompile) {
  Server server;
  CompileJob job = jobFor("hold");
  job.timeout = 300ms;
  EXPECT_THAT(server.client().compile(job), Fails(kDeadlineExceeded, ""));
  EXPECT_TRUE(eventually([&] { return server.info().running() == 0; }));
}

TEST(Fault, AFloodIsRefusedAndDelaysNobodyElse) {
  Server server({"--workers=1", "--queue=2"});
  Client client = server.client(),
         impatient = server.client({.overloadPatience = 0ms});
  expectEcho(client, "known");
  auto running = compileLater(client, jobFor("hold"));
  server.awaitHeldWorkers();
  auto queued = compileLater(client, jobFor("queued"));
  ASSERT_TRUE(eventually([&] { return server.info().queued() == 1; }));

  EXPECT_THAT(impatient.compile(jobFor("refused")),
              Fails(kResourceExhausted, "waiting"));
  auto retried = compileLater(client, jobFor("retried"));
  EXPECT_EQ(expectEcho(impatient, "known"), v1::ORIGIN_CACHE);
  CompileJob neighbour = jobFor("small");
  neighbour.policy.set_client_id("neighbour");
  expectArtifact(impatient.compile(neighbour), "small");

  server.releaseHeld();
  expectArtifact(running.get(), "hold");
  expectArtifact(queued.get(), "queued");
  expectArtifact(retried.get(), "retried");
}

TEST(Fault, AStalledUploadDelaysNobodyAndIsCancelled) {
  Server server({"--stall-seconds=1"});
  auto stub = server.stub();
  grpc::ClientContext context;
  auto stalled = stub->Compile(&context);
  v1::CompileRequest request;
  request.mutable_start()->mutable_options()->add_cpus("haswell");
  request.mutable_start()->set_module_size(4);
  request.mutable_start()->set_module_digest(*digestOf(Blob("echo"), 1));
  v1::CompileResponse response;
  ASSERT_TRUE(stalled->Write(request) && stalled->Read(&response));

  Client client = server.client();
  EXPECT_EQ(expectEcho(client, "echo"), v1::ORIGIN_COMPILED);
  EXPECT_FALSE(stalled->Read(&response));
  EXPECT_EQ(stalled->Finish().error_code(), grpc::StatusCode::CANCELLED);
}

TEST(Fault, UploadsShareABoundedMemory) {
  Server server({"--max-module-size=4MiB", "--upload-memory=4MiB"});
  Client client = server.client({.overloadPatience = 0ms});
  std::string first = largeModule("hold"), second = largeModule("echo");
  auto held = compileLater(client, jobFor(first));
  server.awaitHeldWorkers();
  EXPECT_THAT(client.compile(jobFor(second)),
              Fails(kResourceExhausted, "large modules"));
  v1::CompileInlineRequest request;
  request.set_data(second);
  EXPECT_THAT(server.compileInline(request),
              Fails(kResourceExhausted, "large modules"));

  server.releaseHeld();
  expectArtifact(held.get(), first);
  client = server.client();
  expectEcho(client, second);
}

TEST(Fault, AFileEditedAfterHashingPoisonsNothing) {
  Server server({"--workers=1"});
  Client client = server.client();
  std::string before = largeModule("old"), after = largeModule("new");
  fs::path path = server.directory / "module";
  writeFile(path, before);
  Descriptor file = openFile(path);

  auto blocker = compileLater(client, jobFor("hold"));
  server.awaitHeldWorkers();
  auto edited = compileLater(client, jobFor(file.get()));
  ASSERT_TRUE(eventually([&] { return server.info().queued() == 1; }));
  // Not even the file's time gives the edit away.
  fs::file_time_type time = fs::last_write_time(path);
  writeFile(path, after);
  fs::last_write_time(path, time);
  server.releaseHeld();

  expectArtifact(edited.get(), after);
  EXPECT_EQ(expectEcho(client, before), v1::ORIGIN_COMPILED);
}

TEST(Fault, AFileEditedInMidCompilePoisonsNothing) {
  Server server;
  Client client = server.client();
  std::string before = largeModule("hold"), after = before;
  after.replace(0, 4, "echo");
  ++after.back();
  fs::path path = server.directory / "module";
  writeFile(path, before);
  Descriptor file = openFile(path);

  auto edited = compileLater(client, jobFor(file.get()));
  server.awaitHeldWorkers();
  fs::file_time_type time = fs::last_write_time(path);
  writeFile(path, after);
  fs::last_write_time(path, time);
  server.releaseHeld();
  expectArtifact(edited.get(), after);

  auto again = compileLater(client, jobFor(before));
  server.awaitHeldWorkers();
  server.releaseHeld();
  EXPECT_EQ(expectArtifact(again.get(), before), v1::ORIGIN_COMPILED);
}

TEST(Fault, AFileCutShortInMidCompileCrashesNothing) {
  for (bool noCache : {false, true}) {
    Server server;
    Client client = server.client();
    std::string module = largeModule("hold");
    writeFile(server.directory / "module", module);
    Descriptor file = openFile(server.directory / "module");
    CompileJob job = jobFor(file.get());
    job.policy.set_no_cache(noCache);
    auto result = compileLater(client, job);
    server.awaitHeldWorkers();
    writeFile(server.directory / "module", "short");
    server.releaseHeld();
    expectArtifact(result.get(), "short");
  }
}

TEST(Fault, SigtermLetsCompilesFinish) {
  Server server;
  Client client = server.client();
  auto result = compileLater(client, jobFor("hold"));
  server.awaitHeldWorkers();
  kill(server.process->pid(), SIGTERM);
  ASSERT_TRUE(eventually([&] { return server.info().pid() == 0; }));
  server.releaseHeld();
  expectArtifact(result.get(), "hold");
}

TEST(Fault, DrainingEndsInTime) {
  Server server({"--drain-seconds=0"});
  Client client = server.client();
  auto result = compileLater(client, jobFor("hold"));
  pid_t worker = server.awaitHeldWorkers().at(0);
  server.stop();
  EXPECT_THAT(result.get(), Fails(kUnavailable, ""));
  EXPECT_FALSE(isRunning(worker));
}

TEST(Fault, AKilledServerLeavesNoWorkerAndNoObstacle) {
  Server server;
  Client client = server.client();
  auto result = compileLater(client, jobFor("hold"));
  pid_t worker = server.awaitHeldWorkers().at(0);
  server.killNow();
  EXPECT_THAT(result.get(), Fails(kUnavailable, ""));
  EXPECT_TRUE(eventually([&] { return !isRunning(worker); }));
  server.start();
  expectEcho(client, "next");
}

TEST(Fault, ASecondServerTakesNeitherSocketNorPort) {
  Server server;
  for (const std::string &address : {server.unixAddress, server.tcpAddress}) {
    Process second({KILN_SERVER_PROGRAM, "--listen", address, "--cache-dir",
                    server.directory / "cache", "--worker-program",
                    KILN_FAKE_WORKER});
    EXPECT_GT(second.wait(), 0) << second.output();
    EXPECT_EQ(server.info().pid(), server.process->pid());
  }
}

TEST(Fault, AFullDiskCostsOnlyHits) {
  Server server;
  Client client = server.client();
  rlimit size{50'000, 50'000};
  ASSERT_EQ(prlimit(server.process->pid(), RLIMIT_FSIZE, &size, nullptr), 0);
  std::string module(100'000, 'x');
  EXPECT_EQ(expectEcho(client, module), v1::ORIGIN_COMPILED);
  EXPECT_EQ(expectEcho(client, module), v1::ORIGIN_COMPILED);
  EXPECT_TRUE(fs::is_empty(server.directory / "cache/entries"));
  EXPECT_THAT(server.process->output(), HasSubstr("event=cache_unwritable"));
}

TEST(Fault, ACacheThatCannotBeCreatedCostsOnlyHits) {
  Server server;
  writeFile(server.directory / "cache", "a file, where the directory would be");
  Client client = server.client();
  EXPECT_EQ(expectEcho(client, "kernels a"), v1::ORIGIN_COMPILED);
  EXPECT_EQ(expectEcho(client, "kernels a"), v1::ORIGIN_COMPILED);
}

TEST(Fault, AReplacedCompilerNeverAnswersUnderTheOldId) {
  TemporaryDirectory directory;
  fs::path program = directory / "worker";
  fs::copy_file(KILN_FAKE_WORKER, program);
  Server server({"--worker-program", program});
  Client client = server.client();
  std::string oldId = client.compile(jobFor("echo"))->compiler_id();

  std::string bytes = readFile(program);
  using namespace std::string_literals;
  ++bytes.at(bytes.find("\x14\0\0\0\3\0\0\0GNU\0"s) + 12);
  fs::remove(program);
  writeFile(program, bytes);
  fs::permissions(program, fs::perms::owner_all);
  ASSERT_TRUE(client.compile(jobFor("crash")).ok());

  EXPECT_NE(client.compile(jobFor("other"))->compiler_id(), oldId);
  EXPECT_EQ(expectEcho(client, "echo"), v1::ORIGIN_COMPILED);
  CompileJob pinned = jobFor("echo");
  pinned.policy.set_required_compiler(oldId);
  EXPECT_THAT(client.compile(pinned), Fails(kFailedPrecondition, "required"));

  // Halfway through a rolling upgrade, a pinned build finds the old compiler.
  Server old;
  client = clientOf({.servers = {server.tcpAddress, old.tcpAddress}});
  for (const char *module : {"a", "b", "c", "d", "e", "f", "g", "h"}) {
    pinned.module = module;
    EXPECT_EQ(client.compile(pinned).value().compiler_id(), oldId);
  }
}

} // namespace
} // namespace kiln::test
