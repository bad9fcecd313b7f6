#include "client/cli/io/OutputFile.h"

#include "client/cli/io/ExitCode.h"

#include <absl/strings/str_cat.h>

#include <fcntl.h>
#include <random>
#include <sys/stat.h>
#include <unistd.h>

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;

/// As many as Linux follows.
constexpr int kMaxLinks = 40;

/// Follows links to the name of a regular file, present or not. Empty if they
/// lead to anything else, or to an open descriptor as `/dev/stdout` does.
fs::path regularFileBehind(fs::path path) {
  std::error_code error;
  if (path == "-")
    return {};
  for (int links = 0; fs::is_symlink(path, error); ++links) {
    fs::path folder = fs::canonical(fs::absolute(path).parent_path(), error);
    if (links == kMaxLinks || folder.string().starts_with("/proc/"))
      return {};
    path = folder / fs::read_symlink(path, error);
  }
  fs::file_status status = fs::status(path, error);
  return fs::exists(status) && !fs::is_regular_file(status) ? "" : path;
}

} // namespace

bool OutputFile::replaces(const std::string &path) {
  return !regularFileBehind(path).empty();
}

absl::StatusOr<OutputFile> OutputFile::create(const std::string &path) {
  OutputFile output;
  output.name = path;
  output.destination = regularFileBehind(path);
  if (output.destination.empty()) {
    output.file = Descriptor(
        path == "-" ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                    : open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  } else {
    std::random_device random;
    output.temporary = output.destination.parent_path() /
                       absl::StrCat(".kiln-", absl::Hex(random()),
                                    absl::Hex(random()), ".tmp");
    output.file =
        Descriptor(open(output.temporary.c_str(),
                        O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  }
  if (!output.file)
    return fileFailure("write", path);
  return output;
}

absl::Status OutputFile::save(const std::string &path,
                              std::initializer_list<std::string_view> parts) {
  absl::StatusOr<OutputFile> output = create(path);
  if (!output.ok())
    return output.status();
  for (std::string_view part : parts)
    if (absl::Status written = output->write(part); !written.ok())
      return written;
  return output->commit();
}

OutputFile::~OutputFile() {
  if (file && !temporary.empty())
    unlink(temporary.c_str());
}

int OutputFile::rewindableDescriptor() const {
  struct stat facts;
  bool holdsOtherBytes = temporary.empty() && fstat(file.get(), &facts) == 0 &&
                         S_ISREG(facts.st_mode);
  return holdsOtherBytes ? -1 : file.get();
}

absl::Status OutputFile::write(std::string_view bytes) {
  if (!temporary.empty())
    reserveSpace(file.get(), lseek(file.get(), 0, SEEK_CUR) + bytes.size());
  return writeAll(file.get(), bytes).ok() ? absl::OkStatus()
                                          : fileFailure("write", name);
}

absl::Status OutputFile::commit() {
  if (!temporary.empty() && rename(temporary.c_str(), destination.c_str()) != 0)
    return fileFailure("write", name);
  file = {};
  return absl::OkStatus();
}

} // namespace kiln::cli
