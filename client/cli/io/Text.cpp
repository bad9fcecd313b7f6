#include "client/cli/io/Text.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/Unicode.h>

namespace kiln::cli {
namespace {

/// Three significant digits, in the first of `units` that suits `value`. Each
/// is a thousand times the one before.
std::string scaled(double value, std::initializer_list<const char *> units) {
  const char *const *unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit)
    value /= 1000;
  int decimals = unit == units.begin() || value >= 99.95 ? 0
                 : value >= 9.995                        ? 1
                                                         : 2;
  return absl::StrFormat("%.*f%s", decimals, value, *unit);
}

} // namespace

std::string printable(std::string_view text, bool keepLines) {
  std::string result;
  const auto *at = reinterpret_cast<const llvm::UTF8 *>(text.data());
  for (const llvm::UTF8 *end = at + text.size(); at < end;) {
    const llvm::UTF8 *next = at;
    llvm::UTF32 code = 0;
    bool valid =
        llvm::convertUTF8Sequence(&next, end, &code, llvm::strictConversion) ==
        llvm::conversionOK;
    if (valid && (llvm::sys::unicode::isPrintable(static_cast<int>(code)) ||
                  (code == '\n' && keepLines))) {
      result.append(at, next);
      at = next;
    } else {
      result += *at == '\t' ? "    " : absl::StrFormat("<%02X>", *at);
      ++at;
    }
  }
  return result;
}

size_t columnsOf(std::string_view text) {
  return std::max(0, llvm::sys::unicode::columnWidthUTF8(text));
}

std::string formatBytes(uint64_t bytes) {
  if (bytes < 1024)
    return absl::StrCat(bytes, " B");
  double value = static_cast<double>(bytes) / 1024;
  const char *unit = "KMGTPE";
  for (; value >= 1024; value /= 1024)
    ++unit;
  return absl::StrFormat("%.1f %ciB", value, *unit);
}

std::string formatCount(double count) {
  return scaled(count, {"", " k", " M", " G", " T"});
}

std::string formatSeconds(double seconds) {
  return scaled(seconds * 1e9, {" ns", " us", " ms", " s"});
}

std::string countOf(uint64_t count, const std::string &noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string Table::format() const {
  std::vector<size_t> widths(alignment.size());
  for (const auto &row : rows)
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], columnsOf(printable(row[i])));
  std::string table;
  for (const auto &row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      std::string cell = printable(row[i]);
      std::string padding(widths[i] - columnsOf(cell), ' ');
      line += (alignment[i] == 'r' ? padding + cell : cell + padding) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    table += line + '\n';
  }
  return table;
}

} // namespace kiln::cli
