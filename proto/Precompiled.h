#ifndef KILN_PROTO_PRECOMPILED_H
#define KILN_PROTO_PRECOMPILED_H

// The costly headers of the client, the server and their tests.

#include "kiln/v1/kiln.grpc.pb.h"

#include <absl/status/statusor.h>
#include <absl/strings/str_cat.h>
#include <grpcpp/grpcpp.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <filesystem>
#include <fstream>
#include <future>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <random>
#include <span>
#include <thread>
#include <unordered_map>

#endif // KILN_PROTO_PRECOMPILED_H
