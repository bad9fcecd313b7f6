// Several servers, with a real nginx as their shared cache and a real HAProxy.

#include "cache/bazel.pb.h"
#include "tests/server/Harness.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/substitute.h>

#include <csignal>
#include <netinet/in.h>

namespace kiln::test {
namespace {

using enum absl::StatusCode;

constexpr char kSystemPath[] = "PATH=/usr/sbin:/usr/bin";

void awaitPort(const Process &process, int port) {
  sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  eventually([&] {
    Descriptor probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    return !isRunning(process.pid()) ||
           connect(probe.get(), reinterpret_cast<sockaddr *>(&address),
                   sizeof address) == 0;
  });
  EXPECT_TRUE(isRunning(process.pid())) << process.output();
}

class Scale : public testing::Test {
protected:
  Scale() {
    std::string site = absl::StrReplaceAll(
        readFile(KILN_SOURCE_DIR "/deploy/nginx-cache.conf"),
        {{"listen 8080", absl::StrCat("listen 127.0.0.1:", port)},
         {"/var/cache/kiln-shared", directory.path.native()},
         {"/etc/nginx", directory.path.native()}});
    writeFile(directory / "kiln.htpasswd", "kiln:{PLAIN}hunter2\n");
    writeFile(directory / "nginx.conf", absl::Substitute(R"(
      daemon off; master_process off; pid nginx.pid; events {}
      http {
        access_log off; client_body_temp_path tmp; proxy_temp_path tmp;
        fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
        $0
      })",
                                                         site));
    nginx.emplace(Arguments{"nginx", "-p", directory.path, "-c", "nginx.conf",
                            "-e", "stderr"},
                  Arguments{kSystemPath});
    awaitPort(*nginx, port);
  }

  std::vector<fs::path> stored(const char *kind) {
    std::error_code ignored;
    return {fs::directory_iterator(directory / "team" / kind, ignored), {}};
  }
  void awaitUploads(size_t count) {
    EXPECT_TRUE(eventually([&] { return stored("ac").size() == count; }));
  }

  /// Compiles 200 modules on 8 threads, and calls `halfway` among them.
  static void build(Client &client, const std::function<void()> &halfway) {
    std::atomic<int> next = 0;
    std::vector<std::jthread> threads;
    for (int i = 0; i < 8; ++i)
      threads.emplace_back([&] {
        for (int file; (file = next++) < 200;) {
          if (file == 100)
            halfway();
          expectEcho(client, "nap 3 " + std::to_string(file));
        }
      });
  }

  TemporaryDirectory directory;
  int port = freePort();
  std::optional<Process> nginx;
  Arguments shared = {
      "--shared-cache",
      absl::StrCat("http://kiln:hunter2@127.0.0.1:", port, "/team/")};
};

TEST_F(Scale, WhatOneReplicaCompiledIsAHitOnTheOthers) {
  std::string unusedProxy =
      absl::StrCat("http_proxy=http://127.0.0.1:", freePort());
  Server a(shared, {unusedProxy}), b(shared), c(shared);
  Client first = a.client();
  std::vector<std::string> modules = {"echo", largeModule("echo")};
  for (const std::string &module : modules)
    expectEcho(first, module);
  awaitUploads(2);
  for (Server *other : {&b, &c}) {
    Client client = other->client();
    for (const std::string &module : modules) {
      EXPECT_EQ(expectEcho(client, module), v1::ORIGIN_SHARED_CACHE);
      EXPECT_EQ(expectEcho(client, module), v1::ORIGIN_CACHE);
    }
  }

  // What bazel-remote checks: an ActionResult that names a blob by its SHA-256.
  bazel::ActionResult action;
  ASSERT_TRUE(action.ParseFromString(readFile(stored("ac")[0])));
  const bazel::Digest &digest = action.output_files(0).digest();
  fs::path blob = directory / "team/cas" / digest.hash();
  EXPECT_EQ(fs::file_size(blob), digest.size_bytes());
  Process sum({"sha256sum", blob});
  sum.wait();
  EXPECT_THAT(sum.output(), testing::StartsWith(digest.hash()));
}

TEST_F(Scale, WhatIsWrongInTheSharedCacheIsAMiss) {
  Server writer(shared);
  Client client = writer.client();
  expectEcho(client, "echo");
  awaitUploads(1);
  fs::path action = stored("ac")[0], blob = stored("cas")[0];
  std::string entry = readFile(blob);

  Server reader(shared, {"KILND_SHARED_CACHE_READ_ONLY=1"});
  client = reader.client();
  auto origin = [&] {
    EXPECT_TRUE(client.clearCache()[0].answer.ok());
    return expectEcho(client, "echo");
  };
  EXPECT_EQ(origin(), v1::ORIGIN_SHARED_CACHE);
  for (const std::string &bad :
       {"E" + entry.substr(1), entry.substr(1), entry + "x"}) {
    writeFile(blob, bad);
    EXPECT_EQ(origin(), v1::ORIGIN_COMPILED);
  }
  fs::remove(blob);
  EXPECT_EQ(origin(), v1::ORIGIN_COMPILED);
  writeFile(action, "no ActionResult");
  EXPECT_EQ(origin(), v1::ORIGIN_COMPILED);
  reader.stop();
  EXPECT_THAT(stored("cas"), testing::IsEmpty());
}

TEST_F(Scale, AnOutageCostsOnlyHits) {
  Server server(shared);
  Client client = server.client();
  nginx.reset();
  expectEcho(client, "one");
  expectEcho(client, "two");
  std::string log = server.process->output();
  EXPECT_THAT(log, HasSubstr("shared_cache_failed"));
  EXPECT_EQ(log.find("shared_cache_failed"), log.rfind("shared_cache_failed"));
  EXPECT_THAT(log, Not(HasSubstr("hunter2")));
}

TEST_F(Scale, AHungCacheIsAskedOnceForEqualCallsAndThenGivenUp) {
  Server server(shared);
  Client client = server.client();
  kill(nginx->pid(), SIGSTOP);
  std::vector<std::future<Result>> results(4);
  for (auto &result : results)
    result = compileLater(client, jobFor("echo"));
  for (auto &result : results)
    expectArtifact(result.get(), "echo");
  std::string log = server.process->output();
  EXPECT_THAT(log, HasSubstr("shared_cache_failed"));
  EXPECT_EQ(log.find("shared_cache_failed"), log.rfind("shared_cache_failed"));
}

TEST_F(Scale, KillingOneOfThreeReplicasFailsNoFile) {
  Server a(shared), b(shared), c(shared);
  Client client =
      clientOf({.servers = {a.tcpAddress, b.tcpAddress, c.tcpAddress}});
  build(client, [&] {
    EXPECT_GT(b.info().compiles(), 0);
    b.killNow();
  });
  EXPECT_GT(a.info().compiles(), 0);
  EXPECT_GT(c.info().compiles(), 0);
}

TEST_F(Scale, WorksBehindAProxy) {
  Server a(shared), b(shared);
  int front = freePort();
  writeFile(directory / "haproxy.cfg",
            absl::Substitute(R"(
    global
      maxconn 100
    listen kiln
      mode http
      timeout connect 5s
      timeout client 60s
      timeout server 60s
      option redispatch 1
      balance roundrobin
      bind 127.0.0.1:$0 proto h2
      server a $1 proto h2
      server b $2 proto h2
)",
                             front, a.tcpAddress, b.tcpAddress));
  Process haproxy({"haproxy", "-f", directory / "haproxy.cfg"}, {kSystemPath});
  awaitPort(haproxy, front);

  Client client = clientOf({.servers = {absl::StrCat("127.0.0.1:", front)}});
  expectEcho(client, largeModule("echo"));
  build(client, [&] {
    EXPECT_GT(b.info().compiles(), 0);
    b.killNow();
  });
}

TEST(Routing, ClientsAgreeOnAModulesServer) {
  Server a, b;
  Client one = clientOf({.servers = {a.tcpAddress, b.tcpAddress}});
  Client other = clientOf({.servers = {b.tcpAddress, a.tcpAddress}});
  for (int i = 0; i < 20; ++i) {
    expectEcho(one, std::to_string(i));
    EXPECT_EQ(expectEcho(other, std::to_string(i)), v1::ORIGIN_CACHE);
  }
}

TEST(Routing, ADownloadThatBreaksOffStartsAgainElsewhere) {
  Server a, b;
  Client client = clientOf({.servers = {a.tcpAddress, b.tcpAddress}});
  std::string module = largeModule("echo");
  module.resize(40 * kChunkBytes);
  Descriptor output = openFile(a.directory / "out");
  CompileJob job = jobFor(module);
  job.output = output.get();
  job.onProgress = [&](const Progress &progress) {
    if (progress.stage == Progress::Stage::Download && a.process && b.process)
      (a.info().compiles() > 0 ? a : b).killNow();
  };
  expectArtifact(client.compile(job), "");
  EXPECT_TRUE(readFile(a.directory / "out") == module);
  EXPECT_EQ((a.process ? a : b).info().compiles(), 1);
}

} // namespace
} // namespace kiln::test
