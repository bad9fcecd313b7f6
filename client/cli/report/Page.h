#ifndef KILN_CLIENT_CLI_REPORT_PAGE_H
#define KILN_CLIENT_CLI_REPORT_PAGE_H

#include "client/cli/io/InputFile.h"
#include "client/cli/io/Text.h"
#include "client/cli/report/Measurement.h"

namespace kiln::cli {

/// All that `kiln explain` knows of a module.
struct Explanation {
  InputFile &module;
  const Report &report;
  Table overview;
  /// Null unless the module was run.
  const Measurement *measurement = nullptr;
};

/// One HTML page, which runs no script and loads nothing.
std::string formatPage(const Explanation &explanation);

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_REPORT_PAGE_H
