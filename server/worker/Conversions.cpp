#include "server/worker/Conversions.h"

#include <llvm/Support/JSON.h>

namespace kiln {
namespace {

constexpr size_t kMaxDiagnostics = 1000;
constexpr size_t kMaxNotes = 64;
constexpr size_t kMaxTextBytes = 16 << 10;
constexpr size_t kMaxDiagnosticsBytes = 1 << 20;

std::string asUtf8(std::string_view text) {
  return llvm::json::isUTF8(text) ? std::string(text)
                                  : llvm::json::fixUTF8(text);
}

std::string shortened(std::string_view text) {
  return asUtf8(text.substr(0, kMaxTextBytes)) +
         (text.size() > kMaxTextBytes ? "..." : "");
}

/// Each enum of the API is the compiler's, in order, after `_UNSPECIFIED`.
template <typename To, typename From> To toApi(From value) {
  return static_cast<To>(static_cast<int>(value) + 1);
}
template <typename To> To fromApi(int value) {
  return static_cast<To>(value - 1);
}
static_assert(int(EmitKind::Mlir) + 1 == v1::EMIT_KIND_MLIR &&
              int(Phase::Host) + 1 == v1::PHASE_HOST &&
              int(Outcome::BadOptions) + 1 == v1::OUTCOME_BAD_OPTIONS &&
              int(Severity::Note) + 1 == v1::SEVERITY_NOTE);

void convert(const Diagnostic &diagnostic, v1::Diagnostic &message) {
  message.set_severity(toApi<v1::Severity>(diagnostic.severity));
  message.set_file(shortened(diagnostic.location.file));
  message.set_line(diagnostic.location.line);
  message.set_column(diagnostic.location.column);
  message.set_message(shortened(diagnostic.message));
  for (size_t i = 0; i < std::min(diagnostic.notes.size(), kMaxNotes); ++i)
    convert(diagnostic.notes[i], *message.add_notes());
}

void addDiagnostics(const std::vector<Diagnostic> &diagnostics,
                    v1::CompileResult &message) {
  size_t bytes = 0, dropped = 0;
  bool hasError = false;
  for (const Diagnostic &diagnostic : diagnostics) {
    // No flood of warnings may hide why there is no artifact.
    bool isFirstError = diagnostic.severity == Severity::Error &&
                        !std::exchange(hasError, true);
    if (!isFirstError &&
        (size_t(message.diagnostics_size()) + !hasError >= kMaxDiagnostics ||
         bytes > kMaxDiagnosticsBytes)) {
      ++dropped;
      continue;
    }
    v1::Diagnostic &added = *message.add_diagnostics();
    convert(diagnostic, added);
    bytes += added.ByteSizeLong();
  }
  if (dropped > 0)
    convert({Severity::Note,
             {},
             std::to_string(dropped) + " more diagnostics are not shown"},
            *message.add_diagnostics());
}

} // namespace

CompileOptions fromMessage(const v1::CompileOptions &message) {
  CompileOptions options;
  options.cpus.assign(message.cpus().begin(), message.cpus().end());
  options.features.assign(message.features().begin(), message.features().end());
  options.triple = message.triple();
  options.stackLimit = message.stack_limit();
  if (message.has_code_size_limit())
    options.codeSizeLimit = message.code_size_limit();
  options.zeroFillElided = message.zero_fill_elided();
  options.dataTiling = !message.no_data_tiling();
  options.microkernels = !message.no_microkernels();
  options.optimize = !message.no_optimize();
  options.strictFp = message.strict_fp();
  options.emit = fromApi<EmitKind>(message.emit());
  if (message.stop_after() != v1::PHASE_UNSPECIFIED)
    options.stopAfter = fromApi<Phase>(message.stop_after());
  options.prefix = message.prefix();
  options.packedEntries = message.packed_entries();
  return options;
}

v1::CompileResult toMessage(const CompileResult &result) {
  v1::CompileResult message;
  message.set_outcome(toApi<v1::Outcome>(result.outcome));
  addDiagnostics(result.diagnostics, message);
  if (result.outcome == Outcome::Compiled)
    message.set_artifact_size(result.artifactSize);
  message.set_header(asUtf8(result.header));
  message.set_report(asUtf8(result.report));
  for (const TimeSpan &span : result.times) {
    v1::TimeSpan &added = *message.add_times();
    added.set_name(shortened(span.name));
    added.set_depth(span.depth);
    added.set_thread(span.thread);
    added.set_start_micros(span.startMicros);
    added.set_duration_micros(span.durationMicros);
  }
  message.set_kernels_compiled(result.kernelsCompiled);
  message.set_kernels_reused(result.kernelsReused);
  return message;
}

} // namespace kiln
