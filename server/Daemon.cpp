#include "server/Daemon.h"

#include "server/SocketLock.h"
#include "server/service/Service.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/generic/generic_stub.h>

#include <csignal>
#include <future>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace kiln {
namespace {

using namespace std::chrono_literals;

/// Each call in progress has a thread.
constexpr int kMaxCalls = 4096;
constexpr int kMaxPollers = 16;

/// Returns the signals that stop the server, now blocked in every thread.
sigset_t prepareProcess() {
  umask(077);
  rlimit files;
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  signal(SIGCHLD, SIG_DFL);
  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, SIGINT);
  sigaddset(&stop, SIGTERM);
  sigprocmask(SIG_BLOCK, &stop, nullptr);
  return stop;
}

absl::StatusOr<std::unique_ptr<grpc::Server>>
listen(const Settings &settings, const Access &access, Service &service) {
  keepGrpcRunning();
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  builder.RegisterService(&service);
  builder.SetMaxReceiveMessageSize(kMaxInlineBytes);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMaxCalls));
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, kMaxPollers);
  // Otherwise a second server would silently share the port.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 3 * kKeepaliveMillis);
  builder.AddChannelArgument(
      GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
      kKeepaliveMillis / 2);

  std::vector<Address> addresses = settings.listen;
  std::vector<int> ports(addresses.size());
  for (size_t i = 0; i < addresses.size(); ++i)
    builder.AddListeningPort(addresses[i].uri(),
                             access.credentialsFor(addresses[i]), &ports[i]);
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (!server)
    return absl::UnavailableError(
        "cannot listen; gRPC's message above says why");
  server->GetHealthCheckService()->SetServingStatus(
      v1::CompileService::service_full_name(), true);
  for (size_t i = 0; i < addresses.size(); ++i) {
    addresses[i].port = ports[i];
    logEvent(LogLevel::Info, "listening", {{"address", addresses[i].text()}});
  }
  return server;
}

absl::StatusOr<Metrics::Endpoint>
serveMetrics(const Settings &settings, Metrics &metrics, Engine &engine) {
  if (!settings.metrics)
    return Metrics::Endpoint();
  auto endpoint = metrics.serve(*settings.metrics, [&engine] {
    v1::ServerInfo info = engine.describe();
    return std::vector<Metrics::Gauge>{
        {"kiln_workers", "Compiles that can run at once",
         double(info.workers())},
        {"kiln_compiles_running", "Compiles in a worker",
         double(info.running())},
        {"kiln_compiles_queued", "Compiles that wait for a worker",
         double(info.queued())},
        {"kiln_cache_entries", "Entries in the disk cache",
         double(info.cache().entries())},
        {"kiln_cache_bytes", "Disk space that they take",
         double(info.cache().bytes())}};
  });
  if (endpoint.ok())
    logEvent(LogLevel::Info, "serving_metrics",
             {{"address",
               Address{"", settings.metrics->host, endpoint->port}.text()}});
  return endpoint;
}

void awaitStop(const Settings &settings, const sigset_t &signals,
               CallWatch &calls, Engine &engine) {
  for (timespec tick{1, 0}; sigtimedwait(&signals, nullptr, &tick) < 0;) {
    calls.cancelStalled(std::chrono::seconds(settings.stallSeconds));
    if (settings.idleSeconds > 0 && engine.isIdle() &&
        calls.idleTime() > std::chrono::seconds(settings.idleSeconds))
      return;
  }
}

void drain(grpc::Server &server, std::chrono::seconds patience,
           CallWatch &calls) {
  logEvent(LogLevel::Info, "draining");
  server.GetHealthCheckService()->Shutdown();
  std::future<void> stopped = std::async(std::launch::async, [&] {
    server.Shutdown(std::chrono::system_clock::now() + patience);
  });
  // gRPC would also wait for idle clients, who read nothing, to say goodbye.
  while (stopped.wait_for(100ms) != std::future_status::ready)
    if (calls.idleTime() > 100ms)
      grpc_server_cancel_all_calls(server.c_server());
}

} // namespace

absl::Status serve(const Settings &settings,
                   const std::function<void()> &onListening) {
  sigset_t stopSignals = prepareProcess();
  absl::StatusOr<Access> access = Access::create(settings);
  if (!access.ok())
    return access.status();

  std::vector<std::unique_ptr<SocketLock>> locks;
  DescriptorExchange exchange;
  for (const Address &address : settings.listen) {
    if (!address.isUnix())
      continue;
    auto lock = SocketLock::acquire(address);
    if (absl::Status status =
            lock.ok() ? exchange.listen(address) : lock.status();
        !status.ok())
      return status;
    locks.push_back(*std::move(lock));
  }

  Metrics metrics;
  auto engine = Engine::create(settings, metrics);
  if (!engine.ok())
    return engine.status();
  auto metricsEndpoint = serveMetrics(settings, metrics, **engine);
  if (!metricsEndpoint.ok())
    return metricsEndpoint.status();
  CallWatch calls;
  Service service(settings, *access, **engine, exchange, calls, metrics,
                  [] { kill(getpid(), SIGTERM); });
  auto server = listen(settings, *access, service);
  if (!server.ok())
    return server.status();

  onListening();
  awaitStop(settings, stopSignals, calls, **engine);
  drain(**server, std::chrono::seconds(settings.drainSeconds), calls);
  return absl::OkStatus();
}

absl::Status checkHealth(const Address &address) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  grpc::GenericStub stub(grpc::CreateCustomChannel(
      address.uri(), grpc::InsecureChannelCredentials(), arguments));
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + 5s);
  grpc::Slice empty, bytes;
  grpc::ByteBuffer request(&empty, 1), response;
  std::promise<grpc::Status> done;
  stub.UnaryCall(&context, "/grpc.health.v1.Health/Check", {}, &request,
                 &response,
                 [&](const grpc::Status &status) { done.set_value(status); });
  if (absl::Status status = fromGrpc(done.get_future().get()); !status.ok())
    return status;
  // The encoding of `status: SERVING`.
  if (!response.DumpToSingleSlice(&bytes).ok() ||
      std::string(bytes.begin(), bytes.end()) != "\x08\x01")
    return absl::UnavailableError("the server is not serving");
  return absl::OkStatus();
}

} // namespace kiln
