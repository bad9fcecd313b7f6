#include "client/cli/report/Summary.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <map>

namespace kiln::cli {
namespace {

std::string typesOf(const std::vector<Report::Value> &values) {
  return absl::StrJoin(values, ", ", [](std::string *text, const auto &value) {
    *text += value.kind == "memref" ? "memref " : "";
    for (std::optional<int64_t> extent : value.shape)
      *text += extent ? absl::StrCat(*extent, "x") : "?x";
    *text += value.element;
  });
}

/// Such as `3-5, 9`, with at most `mostRanges` of them.
std::string rangesOf(const std::vector<uint64_t> &lines, size_t mostRanges) {
  std::vector<std::string> ranges;
  for (size_t first = 0, last = 0; first < lines.size(); first = ++last) {
    if (ranges.size() == mostRanges)
      return absl::StrJoin(ranges, ", ") + ", ...";
    while (last + 1 < lines.size() && lines[last + 1] == lines[last] + 1)
      ++last;
    ranges.push_back(last == first
                         ? absl::StrCat(lines[first])
                         : absl::StrCat(lines[first], "-", lines[last]));
  }
  return absl::StrJoin(ranges, ", ");
}

std::string percentOf(double part, double whole) {
  return absl::StrFormat("%.0f%%", 100 * part / whole);
}

std::string billions(double rate) {
  return absl::StrFormat("%.1f", rate / 1e9);
}

/// Zero stands for a figure that is not known.
std::string ifKnown(double figure, const std::string &text) {
  return figure > 0 ? text : "-";
}

std::string tileOf(const Report::Kernel &kernel) {
  return kernel.tileSizes.empty() ? "-" : absl::StrJoin(kernel.tileSizes, "x");
}

} // namespace

std::string signatureOf(const Report::Entry &entry) {
  return absl::StrCat(entry.name, "(", typesOf(entry.arguments), ")",
                      entry.results.empty() ? "" : " -> ",
                      typesOf(entry.results));
}

Table overviewOf(const Report &report) {
  Table table{{}, "ll"};
  auto add = [&](const char *name, const auto &...parts) {
    table.rows.push_back({name, absl::StrCat(parts...)});
  };
  for (const Report::Target &target : report.targets)
    add("target", target.cpu, target.features.empty() ? "" : " ",
        target.features, ", ", target.triple, ", ", target.vectorBits,
        "-bit vectors");
  add("size", formatBytes(report.codeBytes), " of code, ",
      formatBytes(report.dataBytes), " of data, ",
      formatBytes(report.stackBytes), " of stack");
  if (report.leanness)
    add("limits", "a stack or code limit forced leaner schedules, level ",
        report.leanness);
  if (!report.outsideCalls.empty())
    add("calls", absl::StrJoin(report.outsideCalls, ", "));
  for (const Report::Entry &entry : report.entries) {
    add("function", signatureOf(entry));
    add("", entry.symbol, ": ", countOf(entry.steps.size(), "step"), ", ",
        entry.workspaceBytes
            ? formatBytes(*entry.workspaceBytes) + " of workspace"
            : "a workspace that depends on its inputs");
  }
  return table;
}

Table kernelsOf(const Report &report) {
  std::map<std::string_view, uint64_t> launches;
  for (const Report::Entry &entry : report.entries)
    for (const Report::Step &step : entry.steps)
      ++launches[step.kernel];
  Table table{{{"kernel", "family", "launches", "tile", "lanes", "FLOPs",
                "bytes", "stack", "code", "lines"}},
              "llrlrrrrrl"};
  for (const Report::Kernel &kernel : report.kernels) {
    auto flops = static_cast<double>(kernel.flops);
    uint64_t count = launches[kernel.symbol];
    table.rows.push_back(
        {kernel.symbol + (report.targets.size() > 1 ? "." + kernel.cpu : ""),
         kernel.family, ifKnown(count, absl::StrCat(count)), tileOf(kernel),
         absl::StrCat(kernel.vectorLanes), ifKnown(flops, formatCount(flops)),
         ifKnown(kernel.bytes, formatBytes(kernel.bytes)),
         formatBytes(kernel.stackBytes), formatBytes(kernel.codeBytes),
         rangesOf(kernel.lines, 8)});
  }
  return table;
}

Table remarksOf(const Report &report) {
  Table table{{{"line", "decision", "why"}}, "rll"};
  for (const Report::Remark &remark : report.remarks)
    table.rows.push_back({ifKnown(remark.line, absl::StrCat(remark.line)),
                          remark.kind, remark.message});
  return table;
}

std::string headlineOf(const Measurement &measurement) {
  double flops = 0;
  for (const Measurement::Kernel &timed : measurement.kernels)
    flops += timed.flops();
  std::string text = absl::StrCat(
      formatSeconds(measurement.medianSeconds), " a call on ",
      countOf(measurement.threads, "thread"), " (median of ", measurement.calls,
      ", fastest ", formatSeconds(measurement.fastestSeconds), ")");
  double rate = flops / measurement.medianSeconds;
  if (flops > 0)
    absl::StrAppend(&text, "; ", billions(rate), " GFLOP/s, ",
                    percentOf(rate, measurement.peakFlops), " of the peak of ",
                    billions(measurement.peakFlops));
  return text;
}

Table timesOf(const Measurement &measurement) {
  Table table{{{"kernel", "launches", "time", "share", "each", "GFLOP/s",
                "of peak", "GB/s", "tile", "lines"}},
              "lrrrrrrrll"};
  for (const Measurement::Kernel &timed : measurement.kernels) {
    double rate = timed.flops() / timed.seconds;
    table.rows.push_back(
        {timed.kernel ? timed.kernel->symbol : "(outside kernels)",
         ifKnown(timed.launches, absl::StrCat(timed.launches)),
         formatSeconds(timed.seconds),
         absl::StrFormat("%.1f%%",
                         100 * timed.seconds / measurement.medianSeconds),
         timed.launches ? formatSeconds(timed.seconds / timed.launches) : "-",
         ifKnown(rate, billions(rate)),
         ifKnown(rate, percentOf(rate, measurement.peakFlops)),
         ifKnown(timed.bytes(), billions(timed.bytes() / timed.seconds)),
         timed.kernel ? tileOf(*timed.kernel) : "-",
         timed.kernel ? rangesOf(timed.kernel->lines, 3) : ""});
  }
  return table;
}

} // namespace kiln::cli
