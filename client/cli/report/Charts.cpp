#include "client/cli/report/Charts.h"

#include "client/cli/io/Text.h"
#include "client/cli/report/Markup.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace kiln::cli {
namespace {

using absl::StrAppendFormat;

// The frame of a chart with axes, in pixels.
constexpr double kWidth = 900, kHeight = 340;
constexpr double kLeft = 80, kRight = 880, kTop = 15, kBottom = 295;

std::string svg(double width, double height, const std::string &body) {
  return absl::StrFormat("<svg width='%.0f' height='%.0f'>%s</svg>\n", width,
                         height, body);
}

std::string label(double x, double y, const char *anchor,
                  const std::string &text) {
  return absl::StrFormat("<text x='%.1f' y='%.1f' text-anchor='%s'>%s</text>",
                         x, y, anchor, escapeMarkup(text));
}

std::string tickAcross(double x, const std::string &text) {
  return absl::StrFormat("<path class='grid' d='M%.1f %gV%g'/>%s", x, kTop,
                         kBottom, label(x, kBottom + 16, "middle", text));
}

std::string tickUp(double y, const std::string &text) {
  return absl::StrFormat("<path class='grid' d='M%g %.1fH%g'/>%s", kLeft, y,
                         kRight, label(kLeft - 6, y + 4, "end", text));
}

std::string chart(const std::string &body, const std::string &caption) {
  return svg(kWidth, kHeight,
             body +
                 label((kLeft + kRight) / 2, kHeight - 6, "middle", caption));
}

/// Maps whole powers of ten, enough to hold some values, onto pixels.
struct LogScale {
  LogScale(const std::vector<double> &values, double from, double to)
      : lowest(std::floor(std::log10(std::ranges::min(values)))),
        highest(std::floor(std::log10(std::ranges::max(values))) + 1),
        from(from), to(to) {}

  double operator()(double value) const {
    return from +
           (to - from) * (std::log10(value) - lowest) / (highest - lowest);
  }
  std::string ticks(std::string (*tick)(double, const std::string &)) const {
    std::string body;
    for (int power = lowest; power <= highest; ++power)
      body +=
          tick((*this)(std::pow(10, power)), absl::StrCat(std::pow(10, power)));
    return body;
  }

  int lowest, highest;
  double from, to;
};

/// A step's row is as late as its readers allow, which keeps lines short.
std::vector<size_t> rowsOf(const std::vector<Report::Step> &steps) {
  std::vector<size_t> heights(steps.size());
  for (size_t i = steps.size(); i-- > 0;)
    for (uint64_t earlier : steps[i].after)
      if (earlier < i)
        heights[earlier] = std::max(heights[earlier], heights[i] + 1);
  size_t top = std::ranges::max(heights);
  for (size_t &height : heights)
    height = top - height;
  return heights;
}

} // namespace

std::string drawKernelGraph(const Report &report, const Report::Entry &entry) {
  constexpr double kBoxWidth = 170, kBoxHeight = 22, kGap = 16, kMargin = 60;
  std::map<std::string_view, std::string_view> families;
  for (const Report::Kernel &kernel : report.kernels)
    families[kernel.symbol] = kernel.family;

  std::vector<size_t> rows = rowsOf(entry.steps), filled(rows.size());
  std::vector<std::pair<double, double>> corners;
  std::string lines, boxes;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Report::Step &step = entry.steps[i];
    auto [x, y] =
        corners.emplace_back(kMargin + filled[rows[i]]++ * (kBoxWidth + kGap),
                             1 + rows[i] * (kBoxHeight + kGap));
    for (uint64_t earlier : step.after) {
      if (earlier >= i)
        continue;
      auto [fromX, fromY] = corners[earlier];
      // A line that skips rows goes round the boxes in between.
      if (rows[i] == rows[earlier] + 1)
        StrAppendFormat(&lines, "M%g %gL%g %g", fromX + kBoxWidth / 2,
                        fromY + kBoxHeight, x + kBoxWidth / 2, y);
      else
        StrAppendFormat(&lines, "M%g %gC%g %g %g %g %g %g", fromX,
                        fromY + kBoxHeight / 2, fromX - kMargin,
                        fromY + kBoxHeight, x - kMargin, y, x,
                        y + kBoxHeight / 2);
    }
    StrAppendFormat(&boxes,
                    "<a href='#k-%s'><title>step %d, line %d</title><rect "
                    "class='%s' x='%g' y='%g' width='%g' height='%g' "
                    "rx='4'/>%s</a>",
                    escapeMarkup(step.kernel), i, step.line,
                    familyClass(families[step.kernel]), x, y, kBoxWidth,
                    kBoxHeight,
                    label(x + kBoxWidth / 2, y + 15, "middle", step.kernel));
  }
  return svg(kMargin + std::ranges::max(filled) * (kBoxWidth + kGap),
             (std::ranges::max(rows) + 1) * (kBoxHeight + kGap),
             absl::StrCat("<path class='edge' d='", lines, "'/>", boxes));
}

std::string drawWorkspace(const Report::Entry &entry) {
  uint64_t steps = entry.steps.size(), bytes = 1;
  for (const Report::Buffer &buffer : entry.buffers) {
    steps = std::max(steps, buffer.last + 1);
    bytes = std::max(bytes, buffer.offset + buffer.bytes);
  }
  double across = (kRight - kLeft) / steps, up = (kBottom - kTop) / bytes;
  std::string body;
  for (uint64_t quarter = 0; quarter <= 4; ++quarter)
    body += tickUp(kBottom - up * bytes * quarter / 4,
                   formatBytes(bytes * quarter / 4));
  for (uint64_t step = 0; step < steps; step += steps / 16 + 1)
    body += tickAcross(kLeft + across * (step + 0.5), absl::StrCat(step));
  for (const Report::Buffer &buffer : entry.buffers)
    StrAppendFormat(&body,
                    "<a href='#l-%d'><title>%s, made on line %d</title><rect "
                    "class='buffer' x='%.1f' y='%.1f' width='%.1f' "
                    "height='%.1f'/></a>",
                    buffer.line, formatBytes(buffer.bytes), buffer.line,
                    kLeft + across * buffer.first,
                    kBottom - up * (buffer.offset + buffer.bytes),
                    across * (buffer.last - buffer.first + 1),
                    up * buffer.bytes);
  return chart(body, "step");
}

std::string drawRoofline(const Measurement &measurement) {
  double peak = measurement.peakFlops / 1e9;
  double bandwidth = measurement.memoryBandwidth / 1e9;
  std::vector<const Measurement::Kernel *> drawn;
  std::vector<double> intensities = {peak / bandwidth}, rates = {peak};
  for (const Measurement::Kernel &timed : measurement.kernels) {
    if (timed.flops() == 0 || timed.bytes() == 0)
      continue;
    drawn.push_back(&timed);
    intensities.push_back(timed.flops() / timed.bytes());
    rates.push_back(timed.flops() / timed.seconds / 1e9);
  }
  LogScale x(intensities, kLeft, kRight);
  double leftmostRate = std::pow(10, x.lowest) * bandwidth;
  rates.push_back(leftmostRate);
  LogScale y(rates, kBottom, kTop);

  std::string body = x.ticks(tickAcross) + y.ticks(tickUp);
  StrAppendFormat(&body, "<path class='edge' d='M%g %.1fL%.1f %.1fH%g'/>",
                  kLeft, y(leftmostRate), x(peak / bandwidth), y(peak), kRight);
  for (size_t i = 0; i < drawn.size(); ++i) {
    std::string symbol = escapeMarkup(drawn[i]->kernel->symbol);
    StrAppendFormat(
        &body,
        "<a href='#k-%s'><title>%s: %s</title><circle class='%s' cx='%.1f' "
        "cy='%.1f' r='%.1f'/></a>",
        symbol, symbol, formatSeconds(drawn[i]->seconds),
        familyClass(drawn[i]->kernel->family), x(intensities[i + 1]),
        y(rates[i + 1]),
        3 + 12 * std::sqrt(drawn[i]->seconds / measurement.medianSeconds));
  }
  return chart(body, absl::StrFormat("GFLOP/s against FLOPs for each byte, "
                                     "under %.0f GFLOP/s and one thread's %.0f "
                                     "GB/s from memory; caches allow more",
                                     peak, bandwidth));
}

} // namespace kiln::cli
