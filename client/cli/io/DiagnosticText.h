#ifndef KILN_CLIENT_CLI_IO_DIAGNOSTICTEXT_H
#define KILN_CLIENT_CLI_IO_DIAGNOSTICTEXT_H

#include "client/cli/io/InputFile.h"
#include "kiln/v1/kiln.pb.h"

namespace kiln::cli {

/// Draws a diagnostic and its notes as clang does, with the source line and a
/// caret. `module` is null for a message of the command itself. No other file
/// is opened, whatever a location names.
std::string drawDiagnostic(const v1::Diagnostic &diagnostic, InputFile *module,
                           bool colour);

/// The same as one line of JSON.
std::string diagnosticAsJson(const v1::Diagnostic &diagnostic,
                             const InputFile *module);

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_IO_DIAGNOSTICTEXT_H
