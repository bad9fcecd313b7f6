#include "tests/server/Harness.h"

#include <csignal>
#include <fcntl.h>
#include <netinet/in.h>
#include <random>
#include <spawn.h>
#include <sys/wait.h>

namespace kiln::test {

using namespace std::chrono_literals;

std::string readFile(const fs::path &path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path).rdbuf();
  return bytes.str();
}

void writeFile(const fs::path &path, std::string_view bytes) {
  fs::create_directories(path.parent_path());
  std::ofstream(path) << bytes;
}

Descriptor openFile(const fs::path &path) {
  return Descriptor(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
}

std::string largeModule(const std::string &start) {
  std::string module = start + " ";
  std::mt19937_64 random(1);
  while (module.size() <= 3 * kChunkBytes)
    module += std::to_string(random());
  return module;
}

bool eventually(const std::function<bool()> &condition) {
  for (auto end = std::chrono::steady_clock::now() + 60s;
       std::chrono::steady_clock::now() < end; std::this_thread::sleep_for(2ms))
    if (condition())
      return true;
  return false;
}

bool isRunning(pid_t pid) {
  std::string status = readFile("/proc/" + std::to_string(pid) + "/status");
  return !status.empty() && (status.find("(zombie)") == std::string::npos ||
                             status.find("Threads:\t1\n") == std::string::npos);
}

std::vector<pid_t> childrenOf(pid_t pid) {
  std::vector<pid_t> children;
  std::string parent = "PPid:\t" + std::to_string(pid) + "\n";
  for (const fs::path &entry : fs::directory_iterator("/proc"))
    if (pid_t child = atoi(entry.filename().c_str());
        child > 0 &&
        readFile(entry / "status").find(parent) != std::string::npos)
      children.push_back(child);
  return children;
}

int freePort() {
  static std::vector<Descriptor> reserved;
  const Descriptor &probe =
      reserved.emplace_back(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  EXPECT_EQ(bind(probe.get(), reinterpret_cast<sockaddr *>(&address), size), 0);
  getsockname(probe.get(), reinterpret_cast<sockaddr *>(&address), &size);
  int yes = 1;
  setsockopt(probe.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  return ntohs(address.sin_port);
}

TemporaryDirectory::TemporaryDirectory() {
  // Not $TMPDIR, which may be too long for a socket.
  char name[] = "/tmp/kiln-test-XXXXXX";
  path = mkdtemp(name);
}

TemporaryDirectory::~TemporaryDirectory() { fs::remove_all(path); }

Process::Process(const Arguments &command, const Arguments &environment) {
  Arguments words = {"env"};
  words.insert(words.end(), environment.begin(), environment.end());
  words.insert(words.end(), command.begin(), command.end());
  std::vector<char *> pointers;
  for (std::string &word : words)
    pointers.push_back(word.data());
  pointers.push_back(nullptr);

  Descriptor output = openFile(directory / "output");
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, output.get(), STDERR_FILENO);
  if (posix_spawnp(&child, "env", &files, nullptr, pointers.data(), environ) !=
      0)
    abort();
  posix_spawn_file_actions_destroy(&files);
}

Process::~Process() {
  if (!exitCode)
    kill(child, SIGKILL);
  wait();
}

int Process::wait() {
  if (int status; !exitCode && waitpid(child, &status, 0) == child)
    exitCode = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  return exitCode.value_or(-1);
}

Server::Server(Arguments flags, Arguments environment)
    : unixAddress("unix:" + (directory / "a b%41").native()),
      tcpAddress("127.0.0.1:" + std::to_string(freePort())),
      flags(std::move(flags)), environment(std::move(environment)) {
  start();
}

void Server::start() {
  Arguments command = {KILN_SERVER_PROGRAM, "--listen", unixAddress,
                       "--listen",          tcpAddress, "--cache-dir",
                       directory / "cache"};
  command.insert(command.end(), flags.begin(), flags.end());
  Arguments variables = {"KILND_WORKER_PROGRAM=" KILN_FAKE_WORKER,
                         "KILND_WORKERS=2"};
  variables.insert(variables.end(), environment.begin(), environment.end());
  process.emplace(command, variables);
  eventually([&] {
    return process->output().find("address=" + tcpAddress) !=
               std::string::npos ||
           !isRunning(process->pid());
  });
  EXPECT_TRUE(isRunning(process->pid())) << process->output();
}

void Server::stop() {
  if (!process)
    return;
  if (isRunning(process->pid()))
    kill(process->pid(), SIGTERM);
  EXPECT_EQ(process->wait(), 0) << process->output();
  process.reset();
}

void Server::killNow() { process.reset(); }

Client Server::client(ClientOptions options) const {
  if (options.servers.empty())
    options.servers = {unixAddress};
  return clientOf(std::move(options));
}

std::unique_ptr<v1::CompileService::Stub> Server::stub() const {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return v1::CompileService::NewStub(grpc::CreateCustomChannel(
      tcpAddress, grpc::InsecureChannelCredentials(), arguments));
}

Result Server::compileInline(const v1::CompileInlineRequest &request) const {
  grpc::ClientContext context;
  v1::CompileResult result;
  absl::Status status =
      fromGrpc(stub()->CompileInline(&context, request, &result));
  return status.ok() ? Result(result) : status;
}

v1::ServerInfo Server::info() const {
  return client().serverInfo(false).front().answer.value_or(v1::ServerInfo());
}

std::vector<fs::path> Server::entries() const {
  std::vector<fs::path> paths;
  std::error_code ignored;
  for (const fs::path &path :
       fs::directory_iterator(directory / "cache/entries", ignored))
    if (path.extension() == ".kiln")
      paths.push_back(path);
  return paths;
}

std::vector<pid_t> Server::awaitHeldWorkers() const {
  std::vector<pid_t> held;
  EXPECT_TRUE(eventually([&] {
    for (pid_t worker : childrenOf(process->pid())) {
      std::string status =
          readFile("/proc/" + std::to_string(worker) + "/status");
      size_t mask = status.find("SigCgt:");
      if (mask != std::string::npos &&
          std::stoull(status.substr(mask + 7), nullptr, 16) >> (SIGUSR1 - 1) &
              1)
        held.push_back(worker);
    }
    return !held.empty();
  }));
  return held;
}

void Server::releaseHeld() const {
  for (pid_t worker : awaitHeldWorkers())
    kill(worker, SIGUSR1);
}

Client clientOf(ClientOptions options) {
  return Client::create(std::move(options)).value();
}

CompileJob jobFor(std::variant<std::string_view, int> module) {
  CompileJob job{.module = module, .timeout = 120s};
  job.options.add_cpus("haswell");
  return job;
}

std::future<Result> compileLater(Client &client, const CompileJob &job) {
  return std::async(std::launch::async,
                    [&client, job] { return client.compile(job); });
}

v1::Origin expectArtifact(const Result &result, std::string_view expected) {
  EXPECT_TRUE(result.ok()) << result.status();
  if (!result.ok())
    return v1::ORIGIN_UNSPECIFIED;
  EXPECT_EQ(result->outcome(), v1::OUTCOME_COMPILED) << result->DebugString();
  EXPECT_TRUE(result->artifact() == expected)
      << result->artifact().substr(0, 80);
  return result->origin();
}

v1::Origin expectEcho(Client &client, std::string_view module) {
  return expectArtifact(client.compile(jobFor(module)), module);
}

} // namespace kiln::test
