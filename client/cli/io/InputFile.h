#ifndef KILN_CLIENT_CLI_IO_INPUTFILE_H
#define KILN_CLIENT_CLI_IO_INPUTFILE_H

#include "proto/Descriptor.h"

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <vector>

namespace kiln::cli {

/// A file that the user named, or standard input for `-`. A regular file is
/// not read until its bytes are asked for. Not thread-safe.
class InputFile {
public:
  static absl::StatusOr<InputFile> open(const std::string &path);

  /// As messages should name it.
  const std::string &name() const { return displayName; }
  /// -1 unless it is a regular file.
  int descriptor() const { return file.get(); }
  std::string_view bytes();
  /// Line `number`, from 1, without its line end. Bytecode has no lines.
  std::optional<std::string_view> line(uint32_t number);

private:
  std::string displayName;
  Descriptor file;
  size_t fileSize = 0;
  std::shared_ptr<const char> mapping;
  std::string streamed;
  /// The offsets of as many lines as have been looked for.
  std::vector<size_t> lineStarts;
};

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_IO_INPUTFILE_H
