// The API, and what is and is not a hit.

#include "proto/Digest.h"
#include "server/cache/Http.h"
#include "tests/server/Harness.h"

#include <fcntl.h>

namespace kiln::test {
namespace {

using enum absl::StatusCode;

TEST(Compile, MovesPayloadsOfEverySizeByEveryRoute) {
  Server server;
  std::string noise = largeModule("echo");
  for (const std::string &address : {server.unixAddress, server.tcpAddress})
    for (size_t size : {0UL, 10UL, kChunkBytes - 7, kChunkBytes,
                        kChunkBytes + 1, noise.size()}) {
      SCOPED_TRACE(address + " " + std::to_string(size));
      Client client = server.client({.servers = {address}});
      ASSERT_TRUE(client.clearCache().front().answer.ok());
      std::string module = noise.substr(0, size);
      writeFile(server.directory / "in", module);
      Descriptor input = openFile(server.directory / "in");

      for (bool noCache : {true, false}) {
        fs::remove(server.directory / "out");
        Descriptor output = openFile(server.directory / "out");
        CompileJob job = jobFor(input.get());
        job.policy.set_no_cache(noCache);
        job.output = output.get();
        EXPECT_EQ(expectArtifact(client.compile(job), ""), v1::ORIGIN_COMPILED);
        EXPECT_TRUE(readFile(server.directory / "out") == module);
      }
      EXPECT_EQ(expectEcho(client, module), v1::ORIGIN_CACHE);
    }
}

TEST(Compile, WritesIntoAPipe) {
  Server server;
  Client client = server.client();
  std::string module = largeModule("echo"), received;
  int ends[2];
  ASSERT_EQ(pipe2(ends, O_CLOEXEC), 0);
  Descriptor reader(ends[0]), writer(ends[1]);
  CompileJob job = jobFor(module);
  job.output = writer.get();
  auto result = compileLater(client, job);
  for (char buffer[4096]; received.size() < module.size();)
    received.append(buffer, read(reader.get(), buffer, sizeof buffer));
  EXPECT_TRUE(result.get().ok());
  EXPECT_TRUE(received == module);
}

TEST(Compile, DoesNotRetryAnOutputThatIsFull) {
  Server server;
  Descriptor full(open("/dev/full", O_WRONLY | O_CLOEXEC));
  CompileJob job = jobFor("echo");
  job.output = full.get();
  job.policy.set_no_cache(true);
  EXPECT_THAT(server.client().compile(job),
              Fails(kInvalidArgument, "No space left"));
  EXPECT_EQ(server.info().compiles(), 1);
}

TEST(Compile, AHitUploadsNothingAndSurvivesARestart) {
  Server server;
  Client client = server.client({.servers = {server.tcpAddress}});
  std::string module = largeModule("warn 1");
  CompileJob job = jobFor(module);
  uint64_t uploaded = 0;
  job.onProgress = [&](const Progress &progress) {
    if (progress.stage == Progress::Stage::Upload)
      uploaded = progress.done;
  };
  Result cold = client.compile(job);
  EXPECT_EQ(std::exchange(uploaded, 0), module.size());

  server.stop();
  server.start();
  Result hit = client.compile(job);
  ASSERT_EQ(expectArtifact(hit, module), v1::ORIGIN_CACHE);
  EXPECT_EQ(uploaded, 0);
  EXPECT_EQ(hit->header(), cold->header());
  EXPECT_THAT(hit->header(), HasSubstr(server.info().compiler_id()));
  ASSERT_EQ(hit->diagnostics_size(), 1);
  EXPECT_EQ(hit->diagnostics(0).message(), "odd \uFFFD byte");
  EXPECT_EQ(hit->diagnostics(0).column(), 3);
  EXPECT_EQ(cold->times_size(), 1);
  EXPECT_EQ(hit->times_size(), 0);
}

TEST(Compile, EveryOptionEntersTheKey) {
  Server server;
  Client client = server.client();
  Result base = client.compile(jobFor("echo"));
  ASSERT_TRUE(base.ok());
  const auto &type = *v1::CompileOptions::descriptor();
  const auto &fields = *v1::CompileOptions::GetReflection();
  for (int i = 0; i < type.field_count(); ++i) {
    const auto *field = type.field(i);
    CompileJob job = jobFor("echo");
    if (field->is_repeated())
      fields.AddString(&job.options, field, "");
    else if (field->type() == field->TYPE_STRING)
      fields.SetString(&job.options, field, "x");
    else if (field->type() == field->TYPE_BOOL)
      fields.SetBool(&job.options, field, true);
    else if (field->type() == field->TYPE_ENUM)
      fields.SetEnumValue(&job.options, field, 2);
    else
      fields.SetUInt64(&job.options, field, 0);

    Result changed = client.compile(job);
    ASSERT_TRUE(changed.ok());
    EXPECT_EQ(changed->origin(), v1::ORIGIN_COMPILED) << field->name();
    for (int part = 0; part < base->key_parts_size(); ++part)
      EXPECT_EQ(changed->key_parts(part).value() !=
                    base->key_parts(part).value(),
                base->key_parts(part).name() == field->name());
  }

  CompileJob spelledOut = jobFor("echo");
  spelledOut.options.set_stack_limit(32768);
  spelledOut.options.set_emit(v1::EMIT_KIND_OBJECT);
  EXPECT_EQ(expectArtifact(client.compile(spelledOut), "echo"),
            v1::ORIGIN_CACHE);
}

TEST(Compile, NoCacheNeitherReadsNorWrites) {
  Server server;
  Client client = server.client();
  CompileJob job = jobFor("kernels a b");
  job.policy.set_no_cache(true);
  EXPECT_EQ(client.compile(job)->kernels_compiled(), 2);
  EXPECT_THAT(server.entries(), testing::IsEmpty());
  expectEcho(client, "kernels a b");
  EXPECT_EQ(client.compile(job)->kernels_compiled(), 2);
}

TEST(Compile, KernelsOutliveTheirModuleAndTheServer) {
  Server server;
  Client client = server.client();
  expectEcho(client, "kernels a b");
  server.stop();
  server.start();
  Result edited = client.compile(jobFor("kernels a b c"));
  EXPECT_EQ(edited->kernels_reused(), 2);
  EXPECT_EQ(edited->kernels_compiled(), 1);
}

TEST(Compile, TwoHundredClientsCauseOneCompile) {
  Server server;
  std::vector<Client> clients;
  std::vector<std::future<Result>> results;
  std::atomic<int> waiting = 0;
  clients.reserve(200);
  for (int i = 0; i < 200; ++i) {
    CompileJob job = jobFor("hold");
    job.onProgress = [&, counted = false](const Progress &progress) mutable {
      waiting += !progress.phase.empty() && !std::exchange(counted, true);
    };
    results.push_back(compileLater(clients.emplace_back(server.client()), job));
  }
  EXPECT_TRUE(eventually([&] { return waiting == 200; }));
  server.releaseHeld();
  int joined = 0;
  for (auto &result : results)
    joined += expectArtifact(result.get(), "hold") == v1::ORIGIN_JOINED;
  EXPECT_EQ(joined, 199);
  EXPECT_EQ(server.info().compiles(), 1);
}

TEST(Compile, ThreadsAreSharedAmongRunningCompiles) {
  Server server;
  Client client = server.client();
  int alone = std::stoi(client.compile(jobFor("threads 1"))->report());
  auto other = compileLater(client, jobFor("hold"));
  server.awaitHeldWorkers();
  EXPECT_EQ(std::stoi(client.compile(jobFor("threads 2"))->report()),
            std::max(1, alone / 2));
  server.releaseHeld();
}

TEST(Compile, AFloodOfWarningsIsCutButKeepsTheError) {
  Server server;
  Result result = server.client().compile(jobFor("warn 5000 reject"));
  ASSERT_EQ(result->outcome(), v1::OUTCOME_REJECTED);
  ASSERT_EQ(result->diagnostics_size(), 1001);
  EXPECT_EQ(result->diagnostics(999).severity(), v1::SEVERITY_ERROR);
  EXPECT_EQ(result->diagnostics(1000).message(),
            "4001 more diagnostics are not shown");
}

TEST(Compile, OneMessageSharesTheCacheWithTheStream) {
  Server server;
  Client client = server.client();
  v1::CompileInlineRequest request;
  request.mutable_options()->add_cpus("haswell");
  for (const std::string &module : {std::string("echo"), largeModule("echo")}) {
    request.set_text(module);
    EXPECT_EQ(expectArtifact(server.compileInline(request), module),
              v1::ORIGIN_COMPILED);
    EXPECT_EQ(expectEcho(client, module), v1::ORIGIN_CACHE);
  }
}

TEST(Compile, RefusesOptionsThatItCannotKey) {
  Server server;
  v1::CompileInlineRequest native, newer;
  native.mutable_options()->add_cpus("native");
  EXPECT_THAT(server.compileInline(native), Fails(kInvalidArgument, "native"));
  v1::CompileOptions::GetReflection()
      ->MutableUnknownFields(newer.mutable_options())
      ->AddVarint(99, 1);
  EXPECT_THAT(server.compileInline(newer),
              Fails(kInvalidArgument, "does not know"));
}

TEST(Compile, AWrongDigestStoresNothing) {
  Server server;
  auto stub = server.stub();
  grpc::ClientContext context;
  auto stream = stub->Compile(&context);
  v1::CompileRequest request;
  request.mutable_start()->set_module_size(4);
  request.mutable_start()->set_module_digest(*digestOf(Blob("good"), 1));
  stream->Write(request);
  request.set_chunk("evil");
  stream->Write(request);
  for (v1::CompileResponse response; stream->Read(&response);)
    EXPECT_TRUE(response.has_send_module());
  EXPECT_EQ(stream->Finish().error_code(), grpc::StatusCode::ABORTED);
  EXPECT_EQ(server.info().compiles(), 0);
}

TEST(Compile, ReportsHealthMetricsAndOneLineForEachRequest) {
  std::string address = "127.0.0.1:" + std::to_string(freePort()), page;
  Server server({}, {"KILND_METRICS=" + address});
  Client client = server.client();
  expectEcho(client, "confidential");
  expectEcho(client, "confidential");
  EXPECT_EQ(Process({KILN_SERVER_PROGRAM, "--check-health", server.tcpAddress})
                .wait(),
            0);
  EXPECT_EQ(
      Process({KILN_SERVER_PROGRAM, "--check-health", server.unixAddress + "x"})
          .wait(),
      1);

  EXPECT_TRUE(HttpClient::create("http://" + address)
                  .value()
                  ->get("/metrics",
                        [&](std::string_view bytes) {
                          return !page.append(bytes).empty();
                        })
                  .ok());
  EXPECT_THAT(page, HasSubstr("\nkiln_compiles_total 1\n"));
  EXPECT_THAT(page, HasSubstr("\nkiln_cache_entries 1\n"));
  EXPECT_THAT(page,
              HasSubstr("_count{origin=\"cache\",result=\"compiled\"} 1\n"));
  EXPECT_THAT(server.process->output(),
              testing::ContainsRegex(
                  "method=Compile [^\n]* result=compiled origin=cache"));
  EXPECT_THAT(server.process->output(), Not(HasSubstr("confidential")));
}

} // namespace
} // namespace kiln::test
