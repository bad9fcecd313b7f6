#ifndef KILN_CLIENT_COMPILECALL_H
#define KILN_CLIENT_COMPILECALL_H

#include "client/Connection.h"
#include "proto/Blob.h"

namespace kiln {

/// One job's attempts, each a `Compile` call to one server. Not thread-safe.
class CompileCall {
public:
  explicit CompileCall(const CompileJob &job);

  /// Resolves the options and opens the module. Call it before the first
  /// attempt, and again if the module may have changed.
  absl::Status prepare();
  /// Hashes the module, unless it has since `prepare`. Empty under `no_cache`.
  absl::StatusOr<std::string> moduleDigest();

  absl::StatusOr<v1::CompileResult> attempt(Connection &connection);
  /// Whether the last attempt failed in a way that no server can mend.
  bool isHopeless() const { return hopeless; }

  /// Waits, but fails as soon as the job is cancelled or out of time.
  absl::Status pause(std::chrono::milliseconds time) const;

private:
  using Stream =
      grpc::ClientReaderWriter<v1::CompileRequest, v1::CompileResponse>;

  bool lendsModule() const;
  absl::Status converse(Stream &stream, const Address &address);
  absl::Status sendModule(Stream &stream, const Address &address);
  absl::Status receiveArtifact(const Blob &part);
  absl::Status rewindOutput();
  void report(const Progress &progress) const;

  const CompileJob &job;
  std::chrono::system_clock::time_point deadline;
  v1::CompileRequest::Start start;
  Blob module;

  std::optional<v1::CompileResult> result;
  uint64_t received = 0;
  bool hopeless = false;
};

} // namespace kiln

#endif // KILN_CLIENT_COMPILECALL_H
