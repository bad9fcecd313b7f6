#include "client/cli/report/Page.h"

#include "client/cli/report/Charts.h"
#include "client/cli/report/Markup.h"
#include "client/cli/report/Summary.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <map>

namespace kiln::cli {
namespace {

using absl::StrAppend;
using absl::StrAppendFormat;

constexpr size_t kMostLines = 20'000, kMostLineBytes = 400;

constexpr const char *kHead = R"html(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<style>
:root { color-scheme: light dark; --rule: #8884; --tint: #8883 }
body { font: 14px/1.45 system-ui, sans-serif; max-width: 1200px; margin: 2em auto; padding: 0 1em }
h1, h2 { overflow-wrap: anywhere }
h2 { margin-top: 1.8em; font-size: 1.2em }
a { color: inherit }
.pane { max-height: 70vh; overflow: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
td, th { padding: 2px 14px 2px 0; text-align: left; vertical-align: top }
th { border-bottom: 1px solid var(--rule); position: sticky; top: 0; background: Canvas }
.r { text-align: right; white-space: nowrap }
pre, .source { font: 12px/1.5 ui-monospace, monospace; white-space: pre }
.source td { padding: 0 8px }
.source td:first-child { color: GrayText }
.remark { font-style: italic }
:target { outline: 2px solid Highlight; outline-offset: -2px }
.family-contraction { --tint: #3b82f655 } .family-window { --tint: #06b6d455 }
.family-rows { --tint: #f59e0b55 } .family-attention { --tint: #a855f755 }
.family-map { --tint: #22c55e55 } .family-loops { --tint: #ef444455 }
a[class], span[class^=family] { background: var(--tint); padding: 0 4px; border-radius: 3px }
svg text { font-size: 12px; fill: currentColor }
rect, circle { fill: var(--tint); stroke: #888 }
.buffer { --tint: #3b82f655; stroke-width: .5 }
.grid { stroke: var(--rule) } .edge { stroke: #888; fill: none; stroke-width: 1.5 }
</style>
)html";

std::string section(const std::string &title, const std::string &body) {
  return absl::StrCat("<h2>", escapeMarkup(title), "</h2>\n<div class='pane'>",
                      body, "</div>\n");
}

std::string tableOf(const Table &table, bool headings = true) {
  std::string html = "<table>";
  for (const std::vector<std::string> &row : table.rows) {
    const char *tag = std::exchange(headings, false) ? "th" : "td";
    html += "<tr>";
    for (size_t i = 0; i < row.size(); ++i)
      StrAppendFormat(&html, "<%s class='%c'>%s", tag, table.alignment[i],
                      escapeMarkup(row[i]));
    html += "\n";
  }
  return html + "</table>";
}

/// Empty for bytecode.
std::string sourceBesideKernels(InputFile &module, const Report &report) {
  std::map<uint64_t, std::string> links, remarks;
  for (const Report::Kernel &kernel : report.kernels)
    if (kernel.cpu == report.targets.front().cpu)
      for (uint64_t line : kernel.lines)
        StrAppendFormat(
            &links[line], "<a class='%1$s' href='#k-%2$s'>%2$s</a>\n",
            familyClass(kernel.family), escapeMarkup(kernel.symbol));
  for (const Report::Remark &remark : report.remarks)
    StrAppend(&remarks[remark.line], "<tr><td><td><td class='remark'>",
              escapeMarkup(remark.kind + ": " + remark.message));

  std::string rows;
  for (uint32_t number = 1;; ++number) {
    std::optional<std::string_view> line = module.line(number);
    // Only weights follow the module's metadata marker.
    if (!line || line->starts_with("{-#"))
      break;
    if (number > kMostLines) {
      rows += "<tr><td><td><td>...";
      break;
    }
    StrAppendFormat(
        &rows, "<tr id='l-%1$d'><td class='r'>%1$d<td>%2$s<td>%3$s%4$s%5$s",
        number, links[number], escapeMarkup(line->substr(0, kMostLineBytes)),
        line->size() > kMostLineBytes ? "..." : "", remarks[number]);
  }
  return rows.empty() ? "" : "<table class='source'>" + rows + "</table>";
}

std::string schedulesOf(const Report &report) {
  std::string html;
  for (const Report::Kernel &kernel : report.kernels) {
    StrAppendFormat(&html, "<p id='k-%1$s'><span class='%2$s'>%1$s</span> %3$s",
                    escapeMarkup(kernel.symbol), familyClass(kernel.family),
                    escapeMarkup(kernel.cpu));
    for (uint64_t line : kernel.lines)
      StrAppendFormat(&html, " <a href='#l-%1$d'>%1$d</a>", line);
    StrAppend(&html, "<pre>", escapeMarkup(kernel.description), "</pre>\n");
  }
  return html;
}

} // namespace

std::string formatPage(const Explanation &explanation) {
  const Report &report = explanation.report;
  std::string name = escapeMarkup(explanation.module.name());
  std::string html =
      absl::StrCat(kHead, "<title>", name, "</title>\n<h1>", name, "</h1>\n",
                   tableOf(explanation.overview, /*headings=*/false));
  if (const Measurement *measurement = explanation.measurement)
    StrAppend(&html,
              section(headlineOf(*measurement), tableOf(timesOf(*measurement))),
              section("Roofline", drawRoofline(*measurement)));
  if (!report.kernels.empty())
    html += section("Kernels", tableOf(kernelsOf(report)));
  if (std::string source = sourceBesideKernels(explanation.module, report);
      !source.empty())
    html += section("Source", source);
  for (const Report::Entry &entry : report.entries) {
    if (!entry.steps.empty())
      html += section("Kernel graph of " + entry.name,
                      drawKernelGraph(report, entry));
    if (!entry.buffers.empty())
      html += section("Workspace of " + entry.name, drawWorkspace(entry));
  }
  if (!report.remarks.empty())
    html += section("Decisions", tableOf(remarksOf(report)));
  if (!report.kernels.empty())
    html += section("Schedules", schedulesOf(report));
  return html + "</html>\n";
}

} // namespace kiln::cli
