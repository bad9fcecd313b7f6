#ifndef KILN_CLIENT_CLI_REPORT_REPORT_H
#define KILN_CLIENT_CLI_REPORT_REPORT_H

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kiln::cli {

/// The compiler's report, whose keys docs/report.md explains.
struct Report {
  struct Target {
    std::string cpu, triple, features;
    uint64_t vectorBits = 0;
  };
  struct Value {
    /// `tensor`, `memref` or `scalar`.
    std::string kind;
    std::string element;
    std::vector<std::optional<int64_t>> shape;
  };
  struct Buffer {
    uint64_t offset = 0, bytes = 0, first = 0, last = 0, line = 0;
  };
  struct Step {
    std::string kernel;
    uint64_t line = 0;
    std::vector<uint64_t> after;
  };
  struct Entry {
    std::string name, symbol;
    std::vector<Value> arguments, results;
    uint64_t stackBytes = 0;
    std::optional<uint64_t> workspaceBytes;
    std::vector<Buffer> buffers;
    std::vector<Step> steps;
  };
  struct Kernel {
    std::string symbol, cpu, family, description;
    std::vector<uint64_t> lines;
    std::vector<int64_t> tileSizes;
    uint64_t vectorLanes = 0, flops = 0, bytes = 0;
    uint64_t stackBytes = 0, codeBytes = 0;
    std::vector<std::string> calls;
  };
  struct Remark {
    std::string kind, message;
    uint64_t line = 0;
  };

  std::vector<Target> targets;
  std::string prefix;
  uint64_t stackBytes = 0, codeBytes = 0, dataBytes = 0, leanness = 0;
  std::vector<std::string> outsideCalls;
  std::vector<Entry> entries;
  std::vector<Kernel> kernels;
  std::vector<Remark> remarks;

  static absl::StatusOr<Report> parse(std::string_view json);
};

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_REPORT_REPORT_H
