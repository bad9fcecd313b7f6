#include "server/service/Service.h"

#include "proto/Digest.h"
#include "server/cache/Key.h"

#include <absl/strings/ascii.h>

#include <unistd.h>

namespace kiln {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kMaxIdBytes = 128;

/// `OUTCOME_OVER_LIMIT` is `over_limit` in logs and metrics.
std::string labelOf(const std::string &enumerator) {
  return absl::AsciiStrToLower(enumerator.substr(enumerator.find('_') + 1));
}

absl::Status requireAdministrator(const Principal &principal) {
  if (principal.isAdministrator)
    return absl::OkStatus();
  return absl::PermissionDeniedError(
      principal.tenant.empty()
          ? "only a caller on the server's machine may do that"
          : "only the namespace 'admin' may do that");
}

} // namespace

struct Service::Request {
  CallWatch::Call call;
  Clock::time_point start = Clock::now();
  Principal principal;
  std::optional<uint64_t> moduleSize;
  std::optional<Product> product;

  uint64_t micros() const {
    return (Clock::now() - start) / std::chrono::microseconds(1);
  }
};

grpc::Status
Service::handle(const char *method, grpc::ServerContext &context,
                const std::function<absl::Status(Request &)> &handler) {
  Request request{{calls, context}};
  absl::StatusOr<Principal> principal = access.identify(context);
  request.principal = principal.value_or(Principal());
  absl::Status status = principal.ok() ? handler(request) : principal.status();

  std::string result =
      absl::AsciiStrToLower(absl::StatusCodeToString(status.code()));
  std::string origin, key;
  if (status.ok() && request.product) {
    result = labelOf(v1::Outcome_Name(request.product->result.outcome()));
    origin = labelOf(v1::Origin_Name(request.product->result.origin()));
    key = request.product->result.key();
  }
  if (std::string_view(method).starts_with("Compile"))
    metrics.addRequest(result, origin, request.micros() * 1e-6);
  logEvent(LogLevel::Info, "request",
           {{"method", method},
            {"peer", context.peer()},
            {"namespace", request.principal.tenant},
            {"result", result},
            {"origin", origin},
            {"key", key},
            {"module_bytes",
             request.moduleSize ? std::to_string(*request.moduleSize) : ""},
            {"micros", std::to_string(request.micros())},
            {"error", std::string(status.message())}});
  return toGrpc(status);
}

absl::Status Service::produce(Request &request, v1::CompileRequest::Start start,
                              const Engine::Caller &caller) {
  const v1::RequestPolicy &policy = start.policy();
  request.moduleSize = start.module_size();
  if (start.module_size() > settings.limits.module_bytes())
    return absl::OutOfRangeError(
        absl::StrCat("the module has ", start.module_size(),
                     " bytes, and kilnd's --max-module-size is ",
                     settings.limits.module_bytes()));
  if (!start.module_digest().empty() &&
      start.module_digest().size() != kDigestBytes)
    return absl::InvalidArgumentError("the module's digest must have 32 bytes");
  if (absl::Status valid = normalizeOptions(*start.mutable_options());
      !valid.ok())
    return valid;

  const Principal &principal = request.principal;
  Task task{.options = start.options(),
            .compilerId = engine.compilerId(),
            .tenant = principal.tenant,
            .client = principal.tenant + " " +
                      (policy.client_id().empty()
                           ? principal.host
                           : policy.client_id().substr(0, kMaxIdBytes)),
            .usesCache = !policy.no_cache(),
            .moduleDigest = policy.no_cache() ? "" : start.module_digest()};
  if (!policy.required_compiler().empty() &&
      policy.required_compiler() != task.compilerId)
    return absl::FailedPreconditionError("the compiler is " + task.compilerId +
                                         ", and not the one required");

  absl::StatusOr<Product> product = engine.produce(std::move(task), caller);
  if (!product.ok())
    return product.status();
  product->result.set_server_micros(request.micros());
  request.product = *std::move(product);
  return absl::OkStatus();
}

grpc::Status Service::Compile(grpc::ServerContext *context,
                              CompileStream::Stream *messages) {
  return handle("Compile", *context, [&](Request &request) {
    CompileStream stream(*messages, request.call, exchange, uploads);
    auto start = stream.receiveStart(request.principal.host == "unix");
    if (!start.ok())
      return start.status();
    absl::Status status =
        produce(request, *std::move(start),
                {[&](Task &task) { return stream.receiveModule(task); },
                 [&](const std::string &phase) {
                   stream.sendProgress(phase);
                   return !context->IsCancelled();
                 }});
    return status.ok() ? stream.sendProduct(*request.product) : status;
  });
}

grpc::Status Service::CompileInline(grpc::ServerContext *context,
                                    const v1::CompileInlineRequest *message,
                                    v1::CompileResult *result) {
  return handle("CompileInline", *context, [&](Request &request) {
    const std::string &module =
        message->has_text() ? message->text() : message->data();
    v1::CompileRequest::Start start;
    *start.mutable_options() = message->options();
    *start.mutable_policy() = message->policy();
    start.set_module_size(module.size());
    UploadBudget::Share share(uploads);
    absl::Status status =
        produce(request, std::move(start),
                {[&](Task &task) {
                   absl::Status fits = share.grow(module.size());
                   if (fits.ok())
                     task.module = Blob(module);
                   return fits;
                 },
                 [&](const std::string &) { return !context->IsCancelled(); }});
    if (!status.ok())
      return status;
    *result = request.product->result;
    if (result->artifact_size() + result->ByteSizeLong() + 16 > kMaxInlineBytes)
      return absl::OutOfRangeError(
          "the artifact is too large for one message; use Compile");
    absl::StatusOr<std::string> artifact = request.product->artifact.read();
    if (!artifact.ok())
      return artifact.status();
    result->set_artifact(*std::move(artifact));
    return absl::OkStatus();
  });
}

grpc::Status Service::GetServerInfo(grpc::ServerContext *context,
                                    const v1::GetServerInfoRequest *,
                                    v1::ServerInfo *info) {
  return handle("GetServerInfo", *context, [&](Request &request) {
    *info = engine.describe();
    info->set_version(KILN_VERSION);
    info->set_pid(getpid());
    info->set_uptime_seconds((Clock::now() - startTime) /
                             std::chrono::seconds(1));
    if (request.principal.isAdministrator)
      info->mutable_cache()->set_directory(settings.cacheDirectory);
    return absl::OkStatus();
  });
}

grpc::Status Service::ClearCache(grpc::ServerContext *context,
                                 const v1::ClearCacheRequest *,
                                 v1::ClearCacheResponse *response) {
  return handle("ClearCache", *context, [&](Request &request) {
    absl::Status allowed = requireAdministrator(request.principal);
    if (allowed.ok()) {
      DiskCache::Usage removed = engine.clearCache();
      response->set_entries(removed.entries);
      response->set_bytes(removed.bytes);
    }
    return allowed;
  });
}

grpc::Status Service::Shutdown(grpc::ServerContext *context,
                               const v1::ShutdownRequest *,
                               v1::ShutdownResponse *) {
  return handle("Shutdown", *context, [&](Request &request) {
    absl::Status allowed = requireAdministrator(request.principal);
    if (allowed.ok())
      requestStop();
    return allowed;
  });
}

} // namespace kiln
