// The private server.

#include "tests/server/Harness.h"

#include <csignal>
#include <fcntl.h>
#include <sys/stat.h>

namespace kiln::test {
namespace {

using namespace std::chrono_literals;
using enum absl::StatusCode;

class Autostart : public testing::Test {
protected:
  Autostart() {
    fs::copy_file(KILN_SERVER_PROGRAM, directory / "kilnd");
    fs::create_symlink(KILN_FAKE_WORKER, directory / "kiln-worker");
    set("XDG_RUNTIME_DIR", directory.path);
  }
  ~Autostart() override {
    clientOf(options).shutdown();
    for (const auto &[name, value] : saved)
      value ? setenv(name, value->c_str(), 1) : unsetenv(name);
  }

  void set(const char *name, const std::string &value) {
    const char *old = getenv(name);
    saved.try_emplace(name,
                      old ? std::optional<std::string>(old) : std::nullopt);
    setenv(name, value.c_str(), 1);
  }
  static pid_t pidOf(Client &client) {
    return client.serverInfo(true)[0].answer.value().pid();
  }

  TemporaryDirectory directory;
  ClientOptions options{.cacheDirectory = directory / std::string(200, 'c'),
                        .programDirectory = directory.path};
  std::map<const char *, std::optional<std::string>> saved;
};

TEST_F(Autostart, SixtyFourAtOnceStartOneServer) {
  std::vector<Client> clients;
  std::vector<std::future<Result>> results;
  clients.reserve(64);
  for (int i = 0; i < 64; ++i)
    results.push_back(
        compileLater(clients.emplace_back(clientOf(options)), jobFor("echo")));
  for (auto &result : results)
    expectArtifact(result.get(), "echo");
  v1::ServerInfo info = *clients[0].serverInfo(false)[0].answer;
  EXPECT_EQ(info.compiles(), 1);
  EXPECT_EQ(info.hits(), 63);
  EXPECT_EQ(readFile(directory / "kiln/kilnd.log"), "");
}

TEST_F(Autostart, TheServerHoldsNothingOfTheBuild) {
  int ends[2];
  ASSERT_EQ(pipe2(ends, O_NONBLOCK), 0);
  Descriptor reader(ends[0]), writer(ends[1]);
  set("MAKEFLAGS", "--jobserver-auth=fifo:" + (directory / "jobs").native());
  set("http_proxy", "http://127.0.0.1:" + std::to_string(freePort()));
  Client client = clientOf(options);
  expectEcho(client, "echo");

  writer = Descriptor();
  char byte;
  EXPECT_EQ(read(reader.get(), &byte, 1), 0);
  pid_t pid = pidOf(client);
  fs::path process = "/proc/" + std::to_string(pid);
  EXPECT_THAT(readFile(process / "environ"), Not(HasSubstr("MAKEFLAGS")));
  EXPECT_EQ(fs::read_symlink(process / "cwd"), "/");
  EXPECT_EQ(fs::read_symlink(process / "fd/0"), "/dev/null");
  EXPECT_EQ(fs::read_symlink(process / "fd/1").filename(), "kilnd.log");
  EXPECT_EQ(fs::read_symlink(process / "fd/2").filename(), "kilnd.log");
  EXPECT_EQ(getsid(pid), pid);

  Server named;
  client = clientOf({.servers = {named.tcpAddress}});
  expectEcho(client, "echo");
}

TEST_F(Autostart, ClientsOutliveShutdownsKillsAndIdleExits) {
  Client client = clientOf(options);
  EXPECT_THAT(client.serverInfo(false)[0].answer, Fails(kNotFound, ""));
  expectEcho(client, "echo");
  EXPECT_TRUE(client.shutdown()[0].answer.ok());
  EXPECT_THAT(client.shutdown()[0].answer, Fails(kNotFound, ""));
  EXPECT_EQ(expectEcho(client, "echo"), v1::ORIGIN_CACHE);

  set("KILND_IDLE_SECONDS", "1");
  kill(pidOf(client), SIGKILL);
  EXPECT_EQ(expectEcho(client, "echo"), v1::ORIGIN_CACHE);
  pid_t pid = pidOf(client);
  // A compile that takes longer than the idle time is not idleness.
  expectEcho(client, "nap 2200");
  EXPECT_EQ(pidOf(client), pid);
  EXPECT_TRUE(eventually([&] { return !isRunning(pid); }));
  EXPECT_EQ(expectEcho(client, "echo"), v1::ORIGIN_CACHE);
}

TEST_F(Autostart, AnotherBuildOrCacheGetsAnotherServer) {
  Client old = clientOf(options);
  pid_t pid = pidOf(old);
  ClientOptions moved = options;
  moved.cacheDirectory = directory / "other";
  Client elsewhere = clientOf(moved);
  EXPECT_NE(pidOf(elsewhere), pid);
  elsewhere.shutdown();

  fs::last_write_time(directory / "kilnd",
                      fs::last_write_time(directory / "kilnd") + 1s);
  Client rebuilt = clientOf(options);
  EXPECT_NE(pidOf(rebuilt), pid);
  old.shutdown();
}

TEST_F(Autostart, KilndWithoutAnAddressIsThePrivateServer) {
  EXPECT_EQ(Process({directory / "kilnd", "--detach", "--cache-dir",
                     options.cacheDirectory})
                .wait(),
            0);
  EXPECT_TRUE(clientOf(options).serverInfo(false)[0].answer.ok());
}

TEST_F(Autostart, SaysWhyTheServerDidNotStart) {
  set("KILND_WORKER_PROGRAM", directory / "absent");
  EXPECT_THAT(clientOf(options).compile(jobFor("echo")),
              Fails(kUnavailable, "absent: No such file"));
}

TEST_F(Autostart, DistrustsADirectoryThatOthersCanEnter) {
  fs::create_directory(directory / "kiln");
  fs::permissions(directory / "kiln", fs::perms::all);
  EXPECT_THAT(clientOf(options).compile(jobFor("echo")),
              Fails(kPermissionDenied, "alone"));
}

TEST_F(Autostart, FallsBackOnlyIfAskedAndSaysSo) {
  ClientOptions remote = options;
  remote.servers = {"127.0.0.1:" + std::to_string(freePort())};
  EXPECT_THAT(clientOf(remote).compile(jobFor("echo")),
              Fails(kUnavailable, remote.servers[0]));

  std::string notices;
  remote.fallbackToLocal = true;
  remote.onNotice = [&](std::string_view notice) { notices += notice; };
  Client client = clientOf(remote);
  expectEcho(client, "echo");
  EXPECT_THAT(notices, HasSubstr("compiling locally"));
}

} // namespace
} // namespace kiln::test
