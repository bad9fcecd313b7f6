#include "client/cli/io/DiagnosticText.h"

#include "client/cli/io/Text.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <llvm/Support/JSON.h>

namespace kiln::cli {
namespace {

/// A line of weights can be hundreds of megabytes long.
constexpr size_t kBytesBeforeCaret = 120, kBytesShown = 200;

struct Style {
  const char *name;
  /// An ANSI graphic rendition.
  const char *rendition;
};

Style styleOf(v1::Severity severity) {
  switch (severity) {
  case v1::SEVERITY_WARNING:
    return {"warning", "1;35"};
  case v1::SEVERITY_REMARK:
    return {"remark", "1;34"};
  case v1::SEVERITY_NOTE:
    return {"note", "1;36"};
  default:
    return {"error", "1;31"};
  }
}

std::string paint(const std::string &text, const char *rendition, bool colour) {
  return colour ? absl::StrCat("\033[", rendition, "m", text, "\033[0m") : text;
}

std::string fileOf(const v1::Diagnostic &diagnostic, const InputFile *module) {
  return diagnostic.file().empty() && module ? module->name()
                                             : diagnostic.file();
}

/// The start of the character that holds the byte at `offset`.
size_t characterStart(std::string_view line, size_t offset) {
  for (int back = 0; back < 3 && offset > 0 && offset < line.size() &&
                     (line[offset] & 0xc0) == 0x80;
       ++back)
    --offset;
  return std::min(offset, line.size());
}

std::string drawExcerpt(const v1::Diagnostic &diagnostic, std::string_view line,
                        bool colour) {
  size_t caret = characterStart(line, std::max(diagnostic.column(), 1u) - 1);
  size_t start = 0;
  if (line.size() > kBytesShown && caret > kBytesBeforeCaret)
    start = characterStart(line, caret - kBytesBeforeCaret);
  size_t end = characterStart(line, start + kBytesShown);
  std::string before =
      (start ? "..." : "") + printable(line.substr(start, caret - start));
  std::string gutter = absl::StrFormat("%5d ", diagnostic.line());
  std::string text = absl::StrCat(gutter, "| ", before,
                                  printable(line.substr(caret, end - caret)),
                                  end < line.size() ? "...\n" : "\n");
  if (diagnostic.column())
    absl::StrAppend(&text, std::string(gutter.size(), ' '), "| ",
                    std::string(columnsOf(before), ' '),
                    paint("^", "1;32", colour), "\n");
  return text;
}

llvm::json::Object toJson(const v1::Diagnostic &diagnostic,
                          const InputFile *module) {
  auto valid = [](const std::string &text) {
    return llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text);
  };
  llvm::json::Array notes;
  for (const v1::Diagnostic &note : diagnostic.notes())
    notes.push_back(toJson(note, module));
  return llvm::json::Object{{"severity", styleOf(diagnostic.severity()).name},
                            {"file", valid(fileOf(diagnostic, module))},
                            {"line", diagnostic.line()},
                            {"column", diagnostic.column()},
                            {"message", valid(diagnostic.message())},
                            {"notes", std::move(notes)}};
}

std::string draw(const v1::Diagnostic &diagnostic, InputFile *module,
                 bool colour, const v1::Diagnostic *previous) {
  std::string place = printable(fileOf(diagnostic, module));
  if (place.empty())
    place = "kiln";
  if (diagnostic.line())
    absl::StrAppend(&place, ":", diagnostic.line());
  if (diagnostic.line() && diagnostic.column())
    absl::StrAppend(&place, ":", diagnostic.column());
  Style style = styleOf(diagnostic.severity());
  std::string text = absl::StrCat(
      paint(place + ":", "1", colour), " ",
      paint(absl::StrCat(style.name, ":"), style.rendition, colour), " ",
      printable(diagnostic.message(), /*keepLines=*/true), "\n");

  bool justShown = previous && previous->file() == diagnostic.file() &&
                   previous->line() == diagnostic.line() &&
                   previous->column() == diagnostic.column();
  if (module && diagnostic.file().empty() && !justShown)
    if (std::optional<std::string_view> line = module->line(diagnostic.line()))
      text += drawExcerpt(diagnostic, *line, colour);
  previous = &diagnostic;
  for (const v1::Diagnostic &note : diagnostic.notes())
    text += draw(note, module, colour, std::exchange(previous, &note));
  return text;
}

} // namespace

std::string drawDiagnostic(const v1::Diagnostic &diagnostic, InputFile *module,
                           bool colour) {
  return draw(diagnostic, module, colour, nullptr);
}

std::string diagnosticAsJson(const v1::Diagnostic &diagnostic,
                             const InputFile *module) {
  std::string text;
  llvm::raw_string_ostream(text)
      << llvm::json::Value(toJson(diagnostic, module)) << '\n';
  return text;
}

} // namespace kiln::cli
