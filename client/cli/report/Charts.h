#ifndef KILN_CLIENT_CLI_REPORT_CHARTS_H
#define KILN_CLIENT_CLI_REPORT_CHARTS_H

#include "client/cli/report/Measurement.h"

namespace kiln::cli {

// SVG drawings for the page of `kiln explain`, whose styles they use. Kernels
// link to the element whose ID is `k-` and their symbol.

/// The steps from top to bottom, with a line to each from those that it reads.
std::string drawKernelGraph(const Report &report, const Report::Entry &entry);

/// Each temporary as a box: its steps across, its bytes of the workspace up.
std::string drawWorkspace(const Report::Entry &entry);

/// Each kernel's rate against its arithmetic intensity, under the machine's.
std::string drawRoofline(const Measurement &measurement);

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_REPORT_CHARTS_H
