#ifndef KILN_CLIENT_CLI_IO_OUTPUTFILE_H
#define KILN_CLIENT_CLI_IO_OUTPUTFILE_H

#include "proto/Descriptor.h"

#include <absl/status/statusor.h>

#include <filesystem>

namespace kiln::cli {

/// A file that appears whole, by rename, at `commit`, or else not at all.
/// Devices, pipes, `/dev/stdout` and `-` are written through instead. A
/// symbolic link stays, and the file that it names is replaced.
class OutputFile {
public:
  static absl::StatusOr<OutputFile> create(const std::string &path);
  /// Creates, writes and commits.
  static absl::Status save(const std::string &path,
                           std::initializer_list<std::string_view> parts);
  /// Whether `create` would replace what is at `path`.
  static bool replaces(const std::string &path);

  OutputFile(OutputFile &&) = default;
  ~OutputFile();

  /// For a writer that may rewind and truncate: -1 if that could lose bytes
  /// that were there before, so that all must come through `write`.
  int rewindableDescriptor() const;
  absl::Status write(std::string_view bytes);
  absl::Status commit();

private:
  OutputFile() = default;

  std::string name;
  Descriptor file;
  /// Both are empty for what is written through.
  std::filesystem::path temporary, destination;
};

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_IO_OUTPUTFILE_H
