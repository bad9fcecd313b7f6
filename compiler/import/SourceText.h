#ifndef KILN_COMPILER_IMPORT_SOURCETEXT_H
#define KILN_COMPILER_IMPORT_SOURCETEXT_H

#include "compiler/base/Constants.h"

#include <array>
#include <string>

namespace kiln {

/// The characters of a source, after any byte order mark. It holds only those
/// near the last one that was asked for. Not thread-safe.
class SourceText {
public:
  explicit SourceText(const Source &source);
  SourceText(const SourceText &) = delete;

  size_t size() const { return source.size() - origin; }

  /// Zero past the end.
  char operator[](size_t at) {
    if (at - windowStart < window.size())
      return window[at - windowStart];
    return at < size() ? from(at).front() : '\0';
  }

  /// It stops at the text's end.
  std::string slice(size_t start, size_t end);

  /// The number of hex digits in a row from `start`.
  size_t countHexDigits(size_t start);

  /// The line and the column of a character, both from 1.
  std::pair<size_t, size_t> locate(size_t at);

  /// The bytes that the digits from `start` to `end` spell.
  ConstantBytes hex(size_t start, size_t end, Constants &constants) const;

private:
  /// At least one character, valid until the next call.
  std::string_view from(size_t at);

  const Source &source;
  size_t origin = 0, windowStart = 0;
  std::string_view window;
  std::array<char, Source::kViewBytes / 4> buffer;
};

} // namespace kiln

#endif // KILN_COMPILER_IMPORT_SOURCETEXT_H
