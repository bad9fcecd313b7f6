#ifndef KILN_SERVER_SERVICE_SERVICE_H
#define KILN_SERVER_SERVICE_SERVICE_H

#include "server/service/Access.h"
#include "server/service/CompileStream.h"
#include "server/service/Engine.h"

namespace kiln {

/// The handlers of `kiln.v1.CompileService`. They use gRPC's synchronous API,
/// whose threads, unlike the callback API's, never sleep through a request.
class Service final : public v1::CompileService::Service {
public:
  /// `requestStop` must not block.
  Service(const Settings &settings, const Access &access, Engine &engine,
          DescriptorExchange &exchange, CallWatch &calls, Metrics &metrics,
          std::function<void()> requestStop)
      : settings(settings), access(access), engine(engine), exchange(exchange),
        calls(calls), metrics(metrics), requestStop(std::move(requestStop)),
        uploads(settings.uploadBytes) {}

  grpc::Status Compile(grpc::ServerContext *context,
                       CompileStream::Stream *stream) override;
  grpc::Status CompileInline(grpc::ServerContext *context,
                             const v1::CompileInlineRequest *request,
                             v1::CompileResult *result) override;
  grpc::Status GetServerInfo(grpc::ServerContext *context,
                             const v1::GetServerInfoRequest *,
                             v1::ServerInfo *info) override;
  grpc::Status ClearCache(grpc::ServerContext *context,
                          const v1::ClearCacheRequest *,
                          v1::ClearCacheResponse *response) override;
  grpc::Status Shutdown(grpc::ServerContext *context,
                        const v1::ShutdownRequest *,
                        v1::ShutdownResponse *) override;

private:
  struct Request;

  /// Authenticates, runs `handler`, and leaves the request's line in the log.
  grpc::Status handle(const char *method, grpc::ServerContext &context,
                      const std::function<absl::Status(Request &)> &handler);
  absl::Status produce(Request &request, v1::CompileRequest::Start start,
                       const Engine::Caller &caller);

  const Settings &settings;
  const Access &access;
  Engine &engine;
  DescriptorExchange &exchange;
  CallWatch &calls;
  Metrics &metrics;
  const std::function<void()> requestStop;
  UploadBudget uploads;
  const std::chrono::steady_clock::time_point startTime =
      std::chrono::steady_clock::now();
};

} // namespace kiln

#endif // KILN_SERVER_SERVICE_SERVICE_H
