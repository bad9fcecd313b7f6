#include "compiler/import/SourceText.h"

namespace kiln {

SourceText::SourceText(const Source &source) : source(source) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (source.view(0, buffer).starts_with(kByteOrderMark))
    origin = kByteOrderMark.size();
}

std::string_view SourceText::from(size_t at) {
  if (at - windowStart >= window.size()) {
    // A reader that looks ahead steps back a little afterwards.
    windowStart = at - std::min(at, buffer.size() / 16);
    window = source.view(origin + windowStart, buffer);
  }
  return window.substr(at - windowStart);
}

std::string SourceText::slice(size_t start, size_t end) {
  std::string text;
  for (size_t at = start; at < std::min(end, size()); at = start + text.size())
    text += from(at).substr(0, end - at);
  return text;
}

size_t SourceText::countHexDigits(size_t start) {
  size_t at = start;
  while (at < size()) {
    std::string_view part = from(at);
    size_t count = kiln::countHexDigits(part);
    at += count;
    if (count < part.size())
      break;
  }
  return at - start;
}

std::pair<size_t, size_t> SourceText::locate(size_t at) {
  size_t line = 1, lineStart = 0;
  for (size_t done = 0; done < std::min(at, size());) {
    std::string_view part = from(done).substr(0, at - done);
    size_t newline = part.find('\n');
    done += newline < part.size() ? newline + 1 : part.size();
    if (newline < part.size()) {
      ++line;
      lineStart = done;
    }
  }
  return {line, at - lineStart + 1};
}

ConstantBytes SourceText::hex(size_t start, size_t end,
                              Constants &constants) const {
  return ConstantBytes::hex(source, origin + start, (end - start) / 2,
                            constants.sawBadDigit);
}

} // namespace kiln
