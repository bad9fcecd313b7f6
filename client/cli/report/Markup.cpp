#include "client/cli/report/Markup.h"

#include "client/cli/io/Text.h"

#include <absl/strings/str_replace.h>

namespace kiln::cli {

std::string escapeMarkup(std::string_view text) {
  return absl::StrReplaceAll(printable(text, /*keepLines=*/true),
                             {{"&", "&amp;"},
                              {"<", "&lt;"},
                              {">", "&gt;"},
                              {"\"", "&quot;"},
                              {"'", "&#39;"}});
}

std::string familyClass(std::string_view family) {
  return "family-" + escapeMarkup(family);
}

} // namespace kiln::cli
