#include "server/service/CompileStream.h"

#include "server/ipc/Mapping.h"

#include <fcntl.h>

namespace kiln {
namespace {

using namespace std::chrono_literals;

absl::Status wrongSize() {
  return absl::AbortedError(
      "the module does not have the size that was announced");
}

} // namespace

bool CompileStream::read(v1::CompileRequest &request) {
  return call.transfer([&] { return stream.Read(&request); });
}

bool CompileStream::write(const v1::CompileResponse &response, bool isLast) {
  // A last message leaves with the status, in one packet, but it is sent after
  // the handler has returned, where a stall goes unseen. So it must be small.
  grpc::WriteOptions options;
  if (isLast && response.ByteSizeLong() < (60 << 10))
    options.set_last_message();
  return call.transfer([&] { return stream.Write(response, options); });
}

absl::StatusOr<v1::CompileRequest::Start>
CompileStream::receiveStart(bool isUnixPeer) {
  v1::CompileRequest request;
  if (!read(request) || !request.has_start())
    return absl::InvalidArgumentError("the first message must be 'start'");
  moduleSize = request.start().module_size();
  usesTickets = isUnixPeer && request.start().accepts_tickets();
  return std::move(*request.mutable_start());
}

absl::Status CompileStream::receiveChunks(
    v1::CompileRequest &request,
    const std::function<void(std::string_view)> &keep) {
  do {
    const std::string &chunk = request.chunk();
    if (chunk.empty())
      return absl::InvalidArgumentError("expected a chunk of the module");
    if (chunk.size() > moduleSize - uploaded)
      return wrongSize();
    // Only bytes that have arrived count, so announcing takes nobody's room.
    if (absl::Status fits = share.grow(chunk.size()); !fits.ok())
      return fits;
    keep(chunk);
    uploaded += chunk.size();
  } while (uploaded < moduleSize && read(request));
  return uploaded == moduleSize ? absl::OkStatus() : wrongSize();
}

absl::Status CompileStream::receiveModule(Task &task) {
  if (moduleSize == 0)
    return absl::OkStatus();
  v1::CompileResponse response;
  response.mutable_send_module();
  v1::CompileRequest request;
  if (!write(response) || !read(request))
    return wrongSize();

  absl::StatusOr<Blob> module;
  if (usesTickets && request.has_module_ticket()) {
    task.moduleIsBorrowed = true;
    module = Blob::ofFile(exchange.withdraw(request.module_ticket()));
    if (!module.ok() || module->size() != moduleSize)
      return wrongSize();
  } else if (moduleSize <= kChunkBytes) {
    std::string bytes;
    absl::Status status =
        receiveChunks(request, [&](std::string_view chunk) { bytes += chunk; });
    if (!status.ok())
      return status;
    module = Blob(std::move(bytes));
  } else {
    absl::StatusOr<MemoryFile> file = MemoryFile::create(moduleSize);
    if (!file.ok())
      return file.status();
    absl::Status status = receiveChunks(
        request, [&](std::string_view chunk) { file->append(chunk); });
    module = status.ok() ? std::move(*file).seal() : status;
  }
  if (module.ok())
    task.module = *module;
  return module.status();
}

void CompileStream::sendProgress(const std::string &phase) {
  auto now = std::chrono::steady_clock::now();
  if (now - progressTime < (phase == sentPhase ? 1000ms : 100ms))
    return;
  progressTime = now;
  sentPhase = phase;
  v1::CompileResponse response;
  response.mutable_progress()->set_phase(phase);
  write(response);
}

absl::Status CompileStream::sendProduct(const Product &product) {
  const Blob &artifact = product.artifact;
  v1::CompileResponse response;
  *response.mutable_result() = product.result;
  absl::Status clientLeft = absl::CancelledError("the client has left");

  if (usesTickets && artifact.descriptor() >= 0 && artifact.size() > 0) {
    if (!write(response))
      return clientLeft;
    response.set_artifact_ticket(exchange.deposit(
        Descriptor(fcntl(artifact.descriptor(), F_DUPFD_CLOEXEC, 0))));
    return write(response, /*isLast=*/true) ? absl::OkStatus() : clientLeft;
  }
  uint64_t sent = 0;
  std::vector<char> buffer(std::min(artifact.size(), kChunkBytes));
  do {
    auto chunk = artifact.view(sent, kChunkBytes, buffer.data());
    if (!chunk.ok())
      return chunk.status();
    std::string &field = sent == 0
                             ? *response.mutable_result()->mutable_artifact()
                             : *response.mutable_chunk();
    field = *chunk;
    sent += field.size();
    if (!write(response, sent == artifact.size()))
      return clientLeft;
  } while (sent < artifact.size());
  return absl::OkStatus();
}

} // namespace kiln
