#ifndef KILN_CLIENT_CLI_REPORT_MARKUP_H
#define KILN_CLIENT_CLI_REPORT_MARKUP_H

#include <string>
#include <string_view>

namespace kiln::cli {

/// `text` as HTML or SVG text, or as the value of a quoted attribute.
std::string escapeMarkup(std::string_view text);

/// The style class that gives a kernel family its colour.
std::string familyClass(std::string_view family);

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_REPORT_MARKUP_H
