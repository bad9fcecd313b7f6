#include "compiler/import/DiagnosticCollector.h"

#include "llvm/Support/JSON.h"

namespace kiln {
namespace {

/// A message can quote a whole attribute, of any size and with any bytes.
constexpr size_t kMaxMessageBytes = 2000;

std::string boundedUtf8(std::string text) {
  if (text.size() > kMaxMessageBytes)
    text.replace(kMaxMessageBytes, std::string::npos, "...");
  return llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text);
}

Severity severityOf(const mlir::Diagnostic &diagnostic) {
  switch (diagnostic.getSeverity()) {
  case mlir::DiagnosticSeverity::Error:
    return Severity::Error;
  case mlir::DiagnosticSeverity::Warning:
    return Severity::Warning;
  case mlir::DiagnosticSeverity::Remark:
    return Severity::Remark;
  case mlir::DiagnosticSeverity::Note:
    return Severity::Note;
  }
}

Diagnostic convert(const mlir::Diagnostic &diagnostic) {
  Diagnostic result{severityOf(diagnostic),
                    sourceLocationOf(diagnostic.getLocation()),
                    boundedUtf8(diagnostic.str())};
  result.location.file = boundedUtf8(result.location.file);
  for (const mlir::Diagnostic &note : diagnostic.getNotes())
    result.notes.push_back(convert(note));
  return result;
}

} // namespace

DiagnosticCollector::DiagnosticCollector(mlir::MLIRContext &context,
                                         std::vector<Diagnostic> &into)
    : ScopedDiagnosticHandler(&context, [&into](mlir::Diagnostic &diagnostic) {
        into.push_back(convert(diagnostic));
      }) {}

} // namespace kiln
