#ifndef KILN_CLIENT_CLI_REPORT_HISTORY_H
#define KILN_CLIENT_CLI_REPORT_HISTORY_H

#include "kiln/v1/kiln.pb.h"

#include <filesystem>

namespace kiln::cli {

/// Remembers the cache key of each file's last compile in a bounded number of
/// small files below `cacheDirectory`, and returns a sentence on how this
/// compile's key differs, or else on the last one that did. It is only ever
/// advice, so a failure to remember is no error.
std::string recordCompile(const std::filesystem::path &cacheDirectory,
                          const std::filesystem::path &module,
                          const v1::CompileResult &result);

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_REPORT_HISTORY_H
