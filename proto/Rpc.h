#ifndef KILN_PROTO_RPC_H
#define KILN_PROTO_RPC_H

// What both ends of a gRPC connection must agree on.

#include "kiln/v1/kiln.grpc.pb.h"

#include <absl/status/statusor.h>
#include <absl/synchronization/mutex.h>
#include <grpcpp/grpcpp.h>

#include <filesystem>
#include <fstream>
#include <mutex>

namespace kiln {

/// The most that `CompileInline` carries each way.
inline constexpr int kMaxInlineBytes = 64 << 20;

/// How often each end checks that the other is alive during a call.
inline constexpr int kKeepaliveMillis = 20'000;

/// Starts gRPC for the rest of the process's life. Otherwise it stops with its
/// last channel or server, and waits up to ten seconds for its own threads.
inline void keepGrpcRunning() {
  static std::once_flag started;
  std::call_once(started, [] {
    // Debian's Abseil would look for deadlocks at each of gRPC's locks.
    absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
    grpc_init();
    // The thread pool lives only as long as some channel does.
    [[maybe_unused]] static grpc_channel *volatile anchor =
        grpc_lame_client_channel_create("", GRPC_STATUS_UNAVAILABLE, "");
  });
}

inline grpc::Status toGrpc(const absl::Status &status) {
  return {static_cast<grpc::StatusCode>(status.code()),
          std::string(status.message())};
}

inline absl::Status fromGrpc(const grpc::Status &status) {
  return {static_cast<absl::StatusCode>(status.error_code()),
          status.error_message()};
}

/// The text of a key, certificate or token file. No path gives no text.
inline absl::StatusOr<std::string>
readCredential(const std::filesystem::path &path) {
  std::string text;
  if (!path.empty() && !getline(std::ifstream(path), text, '\0'))
    return absl::InvalidArgumentError(path.native() +
                                      " is empty or cannot be read");
  return text;
}

} // namespace kiln

#endif // KILN_PROTO_RPC_H
