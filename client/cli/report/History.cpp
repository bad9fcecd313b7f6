#include "client/cli/report/History.h"

#include "client/cli/io/InputFile.h"
#include "client/cli/io/OutputFile.h"
#include "client/cli/io/Text.h"
#include "proto/Digest.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <sys/stat.h>

namespace kiln::cli {
namespace {

/// A record's lines: this format and the module's path, the last change, and
/// then `name=value` for each part of the key.
constexpr const char *kFormat = "kiln history 1 ";
constexpr size_t kFirstPart = 2;
/// Three hex digits make 4096 records. Modules that share one forget each
/// other.
constexpr size_t kNameDigits = 3;

std::string describeChange(const std::string &name, const std::string &before,
                           const std::string &after) {
  if (name == "module")
    return "the module's bytes changed";
  return absl::StrCat(name, " changed from ", before.empty() ? "none" : before,
                      " to ", after.empty() ? "none" : after);
}

std::vector<std::string> changesSince(const std::vector<std::string> &record,
                                      const v1::CompileResult &result) {
  std::map<std::string, std::pair<std::string, std::string>> values;
  for (size_t i = kFirstPart; i < record.size(); ++i) {
    size_t equals = record[i].find('=');
    values[record[i].substr(0, equals)].first = record[i].substr(equals + 1);
  }
  for (const v1::KeyPart &part : result.key_parts())
    values[part.name()].second = printable(part.value());
  std::vector<std::string> changes;
  for (const auto &[name, value] : values)
    if (value.first != value.second)
      changes.push_back(describeChange(name, value.first, value.second));
  return changes;
}

} // namespace

std::string recordCompile(const std::filesystem::path &cacheDirectory,
                          const std::filesystem::path &module,
                          const v1::CompileResult &result) {
  std::error_code ignored;
  std::string title =
      kFormat + absl::CEscape(std::filesystem::absolute(module, ignored)
                                  .lexically_normal()
                                  .string());
  std::filesystem::path path =
      cacheDirectory / "history" /
      toHex(hashFields({title})).substr(0, kNameDigits);
  std::vector<std::string> record;
  if (absl::StatusOr<InputFile> file = InputFile::open(path); file.ok())
    record = absl::StrSplit(std::string(file->bytes()), '\n');

  std::string change = "this file had not been compiled before";
  if (record.size() > kFirstPart && record[0] == title) {
    std::vector<std::string> changes = changesSince(record, result);
    if (changes.empty())
      return result.origin() == v1::ORIGIN_COMPILED
                 ? "the key is unchanged, but the server no longer had it"
                 : "when the key was last new, " + record[1];
    change = absl::StrJoin(changes, ", and ");
  }

  record = {title, change};
  for (const v1::KeyPart &part : result.key_parts())
    record.push_back(part.name() + "=" + printable(part.value()));
  std::filesystem::create_directories(cacheDirectory.parent_path(), ignored);
  mkdir(cacheDirectory.c_str(), 0700);
  mkdir(path.parent_path().c_str(), 0700);
  OutputFile::save(path, {absl::StrJoin(record, "\n")}).IgnoreError();
  return change;
}

} // namespace kiln::cli
