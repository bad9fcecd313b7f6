#include "client/CompileCall.h"

#include "client/NativeCpu.h"
#include "proto/Digest.h"
#include "proto/Machine.h"
#include "proto/UnixSocket.h"

#include <condition_variable>
#include <fcntl.h>
#include <sys/utsname.h>
#include <thread>
#include <unistd.h>

namespace kiln {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::system_clock;

constexpr auto kCancelPollTime = 20ms;

/// The jobs of one `make` share a process group.
std::string defaultClientId() {
  utsname system;
  uname(&system);
  return toHex(hashFields({system.nodename, std::to_string(getpgrp())}))
      .substr(0, 16);
}

/// Cancels `context` when `flag` is set, for as long as the thread is kept.
std::jthread watchFlag(const std::atomic<bool> *flag,
                       grpc::ClientContext &context) {
  if (!flag)
    return {};
  return std::jthread([flag, &context](const std::stop_token &stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any timer;
    while (!*flag && !stop.stop_requested())
      timer.wait_for(lock, stop, kCancelPollTime, [] { return false; });
    if (*flag)
      context.TryCancel();
  });
}

/// Trades a file for a ticket, or a ticket for a file.
absl::StatusOr<Frame> exchange(const Address &address, std::string_view ticket,
                               int file) {
  auto socket = connectToSocket(address.descriptorSocketPath());
  if (!socket.ok())
    return socket.status();
  setSocketTimeout(socket->get(), 30s);
  if (absl::Status sent = sendFrame(socket->get(), ticket, file); !sent.ok())
    return sent;
  return receiveFrame(socket->get());
}

} // namespace

CompileCall::CompileCall(const CompileJob &job)
    : job(job), deadline(job.timeout.count() ? Clock::now() + job.timeout
                                             : Clock::time_point::max()) {}

absl::Status CompileCall::prepare() {
  *start.mutable_policy() = job.policy;
  if (job.policy.client_id().empty())
    start.mutable_policy()->set_client_id(defaultClientId());
  *start.mutable_options() = job.options;
  if (auto resolved = resolveNativeCpu(*start.mutable_options());
      !resolved.ok())
    return resolved;

  const int *file = std::get_if<int>(&job.module);
  absl::StatusOr<Blob> opened =
      file ? Blob::ofFile(Descriptor(fcntl(*file, F_DUPFD_CLOEXEC, 0)))
           : Blob::borrow(std::get<std::string_view>(job.module));
  if (!opened.ok())
    return opened.status();
  module = *opened;
  start.set_module_size(module.size());
  start.clear_module_digest();
  return absl::OkStatus();
}

absl::StatusOr<std::string> CompileCall::moduleDigest() {
  if (job.policy.no_cache() || !start.module_digest().empty())
    return start.module_digest();
  auto digest = digestOf(module, Machine::hardware().cpus);
  if (digest.ok())
    start.set_module_digest(*digest);
  return digest;
}

bool CompileCall::lendsModule() const {
  return start.accepts_tickets() && module.descriptor() >= 0 &&
         module.size() > kChunkBytes;
}

absl::Status CompileCall::pause(std::chrono::milliseconds time) const {
  for (;; time -= kCancelPollTime) {
    if (job.cancelled && *job.cancelled)
      return absl::CancelledError("the compile was cancelled");
    if (Clock::now() >= deadline)
      return absl::DeadlineExceededError("the compile timed out");
    if (time <= 0ms)
      return absl::OkStatus();
    std::this_thread::sleep_for(std::min(time, kCancelPollTime));
  }
}

void CompileCall::report(const Progress &progress) const {
  if (job.onProgress)
    job.onProgress(progress);
}

absl::Status CompileCall::sendModule(Stream &stream, const Address &address) {
  v1::CompileRequest request;
  if (lendsModule()) {
    absl::StatusOr<Frame> ticket = exchange(address, "", module.descriptor());
    if (!ticket.ok())
      return ticket.status();
    request.set_module_ticket(ticket->bytes);
    stream.Write(request);
    return absl::OkStatus();
  }
  // Fresh memory for each chunk would cost more in page faults than the copy.
  std::vector<char> buffer(std::min(module.size(), kChunkBytes));
  for (uint64_t sent = 0; sent < module.size();) {
    auto chunk = module.view(sent, kChunkBytes, buffer.data());
    if (!chunk.ok())
      return chunk.status();
    sent += chunk->size();
    request.mutable_chunk()->assign(*chunk);
    // The call's status will tell why a write failed.
    if (!stream.Write(request))
      break;
    report({Progress::Stage::Upload, sent, module.size()});
  }
  return absl::OkStatus();
}

absl::Status CompileCall::receiveArtifact(const Blob &part) {
  if (!result || part.size() > result->artifact_size() - received)
    return absl::UnavailableError("the server sent more than the artifact");
  received += part.size();
  absl::Status status;
  if (job.output >= 0) {
    status = part.writeTo(job.output);
  } else {
    absl::StatusOr<std::string> bytes = part.read();
    status = bytes.status();
    if (bytes.ok())
      result->mutable_artifact()->append(*bytes);
  }
  // A server's file that shrank is worth another attempt; a full disk is not.
  hopeless = !status.ok() && !absl::IsAborted(status);
  if (hopeless && job.output >= 0)
    return absl::InvalidArgumentError(status.message());
  report({Progress::Stage::Download, received, result->artifact_size()});
  return status;
}

absl::Status CompileCall::converse(Stream &stream, const Address &address) {
  v1::CompileRequest request;
  *request.mutable_start() = start;
  stream.Write(request);

  absl::Status status;
  v1::CompileResponse response;
  while (status.ok() && stream.Read(&response)) {
    if (response.has_send_module()) {
      status = sendModule(stream, address);
    } else if (response.has_progress()) {
      report({.phase = response.progress().phase()});
    } else if (response.has_result() && !result) {
      result = std::move(*response.mutable_result());
      reserveSpace(job.output, result->artifact_size());
      status =
          receiveArtifact(Blob(std::exchange(*result->mutable_artifact(), {})));
    } else if (response.has_chunk()) {
      status = receiveArtifact(Blob::borrow(response.chunk()));
    } else if (response.has_artifact_ticket() && result) {
      auto answer = exchange(address, response.artifact_ticket(), -1);
      if (!answer.ok() || !answer->file)
        return absl::UnavailableError(
            "the server did not hand over the artifact");
      status = receiveArtifact(
          Blob(std::move(answer->file), result->artifact_size()));
    }
  }
  return status;
}

absl::Status CompileCall::rewindOutput() {
  result.reset();
  if (std::exchange(received, 0) == 0 || job.output < 0 ||
      (lseek(job.output, 0, SEEK_SET) == 0 && ftruncate(job.output, 0) == 0))
    return absl::OkStatus();
  hopeless = true;
  return absl::DataLossError(
      "the download broke off, and the output cannot be rewound");
}

absl::StatusOr<v1::CompileResult> CompileCall::attempt(Connection &connection) {
  if (absl::Status rewound = rewindOutput(); !rewound.ok())
    return rewound;
  const Address &address = connection.address();
  start.set_accepts_tickets(
      address.isUnix() &&
      access(address.descriptorSocketPath().c_str(), W_OK) == 0);
  // The server hashes what it compiles, so once is enough for a file it can
  // read.
  if (!lendsModule())
    if (absl::StatusOr<std::string> digest = moduleDigest(); !digest.ok())
      return digest.status();

  std::shared_ptr<Connection::Stub> stub = connection.stub();
  grpc::ClientContext context;
  connection.authorize(context);
  context.set_deadline(deadline);
  context.set_initial_metadata_corked(true);
  std::jthread watcher = watchFlag(job.cancelled, context);
  std::unique_ptr<Stream> stream = stub->Compile(&context);

  absl::Status status = converse(*stream, address);
  if (!status.ok())
    context.TryCancel();
  status.Update(fromGrpc(stream->Finish()));
  if (status.ok() && result && received == result->artifact_size())
    return *std::move(result);

  if (absl::Status stopped = pause(0ms); !stopped.ok()) {
    hopeless = true;
    return stopped;
  }
  // These are how a proxy, or a server that stops, breaks a call.
  if (status.ok() || absl::IsCancelled(status) || absl::IsInternal(status) ||
      absl::IsUnknown(status))
    return absl::UnavailableError("the call broke off: " + status.ToString());
  return status;
}

} // namespace kiln
