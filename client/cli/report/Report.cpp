#include "client/cli/report/Report.h"

#include <llvm/Support/JSON.h>

namespace kiln::cli {

using llvm::json::ObjectMapper;
using llvm::json::Path;
using Json = llvm::json::Value;

constexpr uint64_t kVersion = 1;

// These are outside an anonymous namespace so that LLVM's templates find them.

static bool fromJSON(const Json &json, Report::Target &target, Path path) {
  ObjectMapper o(json, path);
  return o && o.map("cpu", target.cpu) && o.map("triple", target.triple) &&
         o.map("features", target.features) &&
         o.map("vector_bits", target.vectorBits);
}

static bool fromJSON(const Json &json, Report::Value &value, Path path) {
  ObjectMapper o(json, path);
  return o && o.map("kind", value.kind) && o.map("element", value.element) &&
         o.map("shape", value.shape);
}

static bool fromJSON(const Json &json, Report::Buffer &buffer, Path path) {
  ObjectMapper o(json, path);
  return o && o.map("offset", buffer.offset) && o.map("bytes", buffer.bytes) &&
         o.map("first", buffer.first) && o.map("last", buffer.last) &&
         o.map("line", buffer.line);
}

static bool fromJSON(const Json &json, Report::Step &step, Path path) {
  ObjectMapper o(json, path);
  return o && o.map("kernel", step.kernel) && o.map("line", step.line) &&
         o.map("after", step.after);
}

static bool fromJSON(const Json &json, Report::Entry &entry, Path path) {
  ObjectMapper o(json, path);
  return o && o.map("name", entry.name) && o.map("symbol", entry.symbol) &&
         o.map("arguments", entry.arguments) &&
         o.map("results", entry.results) &&
         o.map("stack_bytes", entry.stackBytes) &&
         o.map("workspace_bytes", entry.workspaceBytes) &&
         o.map("buffers", entry.buffers) && o.map("steps", entry.steps);
}

static bool fromJSON(const Json &json, Report::Kernel &kernel, Path path) {
  ObjectMapper o(json, path);
  return o && o.map("symbol", kernel.symbol) && o.map("cpu", kernel.cpu) &&
         o.map("family", kernel.family) && o.map("lines", kernel.lines) &&
         o.map("tile_sizes", kernel.tileSizes) &&
         o.map("vector_lanes", kernel.vectorLanes) &&
         o.map("flops", kernel.flops) && o.map("bytes", kernel.bytes) &&
         o.map("stack_bytes", kernel.stackBytes) &&
         o.map("code_bytes", kernel.codeBytes) &&
         o.map("calls", kernel.calls) &&
         o.map("description", kernel.description);
}

static bool fromJSON(const Json &json, Report::Remark &remark, Path path) {
  ObjectMapper o(json, path);
  return o && o.map("kind", remark.kind) && o.map("line", remark.line) &&
         o.map("message", remark.message);
}

static bool fromJSON(const Json &json, Report &report, Path path) {
  ObjectMapper o(json, path);
  uint64_t version = 0;
  if (!o || !o.map("version", version))
    return false;
  if (version != kVersion) {
    path.report("it has a version that this client does not know");
    return false;
  }
  return o.map("targets", report.targets) && o.map("prefix", report.prefix) &&
         o.map("stack_bytes", report.stackBytes) &&
         o.map("code_bytes", report.codeBytes) &&
         o.map("data_bytes", report.dataBytes) &&
         o.map("leanness", report.leanness) &&
         o.map("outside_calls", report.outsideCalls) &&
         o.map("entries", report.entries) && o.map("kernels", report.kernels) &&
         o.map("remarks", report.remarks);
}

absl::StatusOr<Report> Report::parse(std::string_view json) {
  llvm::Expected<Report> report = llvm::json::parse<Report>(json, "report");
  if (!report)
    return absl::InternalError("cannot read the compiler's report: " +
                               llvm::toString(report.takeError()));
  return std::move(*report);
}

} // namespace kiln::cli
