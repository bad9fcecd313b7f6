#ifndef KILN_SERVER_SERVICE_COMPILESTREAM_H
#define KILN_SERVER_SERVICE_COMPILESTREAM_H

#include "proto/Rpc.h"
#include "server/pool/Supervisor.h"
#include "server/service/CallWatch.h"
#include "server/service/DescriptorExchange.h"
#include "server/service/UploadBudget.h"

namespace kiln {

/// The server's end of one `Compile` call: the order of its messages, and the
/// moving of payloads in chunks or by ticket. Not thread-safe.
class CompileStream {
public:
  using Stream =
      grpc::ServerReaderWriter<v1::CompileResponse, v1::CompileRequest>;

  CompileStream(Stream &stream, CallWatch::Call &call,
                DescriptorExchange &exchange, UploadBudget &budget)
      : stream(stream), call(call), exchange(exchange), share(budget) {}

  absl::StatusOr<v1::CompileRequest::Start> receiveStart(bool isUnixPeer);
  absl::Status receiveModule(Task &task);
  /// Sends nothing if the client has heard lately.
  void sendProgress(const std::string &phase);
  absl::Status sendProduct(const Product &product);

private:
  bool read(v1::CompileRequest &request);
  bool write(const v1::CompileResponse &response, bool isLast = false);
  absl::Status receiveChunks(v1::CompileRequest &request,
                             const std::function<void(std::string_view)> &keep);

  Stream &stream;
  CallWatch::Call &call;
  DescriptorExchange &exchange;
  UploadBudget::Share share;

  uint64_t moduleSize = 0, uploaded = 0;
  bool usesTickets = false;
  std::string sentPhase;
  std::chrono::steady_clock::time_point progressTime =
      std::chrono::steady_clock::now();
};

} // namespace kiln

#endif // KILN_SERVER_SERVICE_COMPILESTREAM_H
