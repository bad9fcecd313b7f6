#ifndef KILN_CLIENT_CLI_REPORT_TIMELINE_H
#define KILN_CLIENT_CLI_REPORT_TIMELINE_H

#include "kiln/v1/kiln.pb.h"

namespace kiln::cli {

/// Where a result came from, as the end of a sentence.
std::string originOf(const v1::CompileResult &result);

/// The time of each phase and pass, as a table. `seconds` is the whole call.
std::string formatTimeReport(const v1::CompileResult &result, double seconds);

/// The same spans in Chrome's trace event format.
std::string formatTrace(const v1::CompileResult &result);

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_REPORT_TIMELINE_H
