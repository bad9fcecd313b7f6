#ifndef KILN_CLIENT_CLI_REPORT_SUMMARY_H
#define KILN_CLIENT_CLI_REPORT_SUMMARY_H

#include "client/cli/io/Text.h"
#include "client/cli/report/Measurement.h"

namespace kiln::cli {

/// Such as `forward(8x64xf32) -> 8x10xf32`.
std::string signatureOf(const Report::Entry &entry);

/// Facts about the whole object and its functions, in rows without headings.
Table overviewOf(const Report &report);
Table kernelsOf(const Report &report);
Table remarksOf(const Report &report);

/// The time of a call, in a sentence.
std::string headlineOf(const Measurement &measurement);
Table timesOf(const Measurement &measurement);

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_REPORT_SUMMARY_H
