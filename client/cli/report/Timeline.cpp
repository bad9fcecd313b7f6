#include "client/cli/report/Timeline.h"

#include "client/cli/io/Text.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <llvm/Support/JSON.h>

#include <algorithm>
#include <map>

namespace kiln::cli {
namespace {

constexpr size_t kRowsInPhase = 12;

struct Part {
  std::string name;
  uint64_t micros = 0;
};

/// What ran inside `phase`, summed by name, slowest first.
std::vector<Part> partsOf(const v1::TimeSpan &phase,
                          const v1::CompileResult &result) {
  std::map<std::string, uint64_t> sums;
  for (const v1::TimeSpan &span : result.times())
    if (span.depth() == 1 &&
        span.start_micros() - phase.start_micros() < phase.duration_micros())
      sums[span.name()] += span.duration_micros();
  std::vector<Part> parts;
  for (const auto &[name, micros] : sums)
    parts.push_back({name, micros});
  std::ranges::sort(parts, std::greater(), &Part::micros);
  if (parts.size() > kRowsInPhase + 1) {
    Part rest{absl::StrCat("(", parts.size() - kRowsInPhase, " more)")};
    for (; parts.size() > kRowsInPhase; parts.pop_back())
      rest.micros += parts.back().micros;
    parts.push_back(rest);
  }
  return parts;
}

} // namespace

std::string originOf(const v1::CompileResult &result) {
  switch (result.origin()) {
  case v1::ORIGIN_CACHE:
    return "hit";
  case v1::ORIGIN_SHARED_CACHE:
    return "hit in the shared cache";
  case v1::ORIGIN_JOINED:
    return "joined an equal compile";
  default:
    return absl::StrCat(result.key().empty() ? "not used" : "miss", ", ",
                        countOf(result.kernels_compiled(), "kernel"),
                        " compiled and ", result.kernels_reused(), " reused");
  }
}

std::string formatTimeReport(const v1::CompileResult &result, double seconds) {
  Table table{{}, "lrr"};
  auto add = [&](const std::string &name, double micros) {
    table.rows.push_back({name, absl::StrFormat("%.2f ms", micros / 1e3),
                          absl::StrFormat("%.0f%%", micros / 1e4 / seconds)});
  };
  add("whole call", seconds * 1e6);
  add("  in the server", result.server_micros());
  for (const v1::TimeSpan &span : result.times()) {
    if (span.depth() != 0)
      continue;
    add("    " + span.name(), span.duration_micros());
    for (const Part &part : partsOf(span, result))
      add("      " + part.name, part.micros);
  }
  return absl::StrCat("cache: ", originOf(result), "\n", table.format());
}

std::string formatTrace(const v1::CompileResult &result) {
  llvm::json::Array events;
  for (const v1::TimeSpan &span : result.times())
    events.push_back(
        llvm::json::Object{{"name", printable(span.name())},
                           {"cat", span.depth() ? "pass" : "phase"},
                           {"ph", "X"},
                           {"pid", 1},
                           {"tid", span.thread()},
                           {"ts", span.start_micros()},
                           {"dur", span.duration_micros()}});
  std::string text;
  llvm::raw_string_ostream(text) << llvm::json::Value(llvm::json::Object{
                                        {"traceEvents", std::move(events)}})
                                 << '\n';
  return text;
}

} // namespace kiln::cli
