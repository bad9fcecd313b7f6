#ifndef KILN_COMPILER_BASE_DIAGNOSTIC_H
#define KILN_COMPILER_BASE_DIAGNOSTIC_H

#include <cstdint>
#include <string>
#include <vector>

namespace kiln {

enum class Severity { Error, Warning, Remark, Note };

/// A place in the module. Lines and byte columns count from 1; 0 is unknown.
struct SourceLocation {
  /// Empty for the submitted module itself, whose name only the client knows.
  /// Otherwise the name in a `loc(...)`, which nobody may open.
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
};

/// A message as data: the client draws it.
struct Diagnostic {
  Severity severity = Severity::Error;
  SourceLocation location;
  std::string message;
  std::vector<Diagnostic> notes;
};

} // namespace kiln

#endif // KILN_COMPILER_BASE_DIAGNOSTIC_H
