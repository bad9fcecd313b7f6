#include "client/cli/io/InputFile.h"

#include "client/cli/io/ExitCode.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace kiln::cli {
namespace {

constexpr std::string_view kBytecodeMagic = "ML\xefR";
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
/// Stops an endless stream before it has taken all memory.
constexpr size_t kMaxStreamedBytes = size_t{4} << 30;

} // namespace

absl::StatusOr<InputFile> InputFile::open(const std::string &path) {
  InputFile input;
  input.displayName = path == "-" ? "<stdin>" : path;
  Descriptor file(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat facts;
  if (!file || fstat(file.get(), &facts) != 0)
    return fileFailure("read", input.name());
  if (S_ISREG(facts.st_mode) && facts.st_size > 0 &&
      lseek(file.get(), 0, SEEK_CUR) == 0) {
    input.file = std::move(file);
    input.fileSize = facts.st_size;
    return input;
  }
  char buffer[1 << 16];
  while (ssize_t count = read(file.get(), buffer, sizeof buffer)) {
    if (count < 0)
      return fileFailure("read", input.name());
    if (input.streamed.size() + count > kMaxStreamedBytes)
      return failure(ExitCode::Usage,
                     input.name() + " is over 4 GiB; save it as a file");
    input.streamed.append(buffer, count);
  }
  return input;
}

std::string_view InputFile::bytes() {
  if (file && !mapping) {
    void *start =
        mmap(nullptr, fileSize, PROT_READ, MAP_PRIVATE, file.get(), 0);
    if (start != MAP_FAILED)
      mapping.reset(static_cast<char *>(start),
                    [size = fileSize](char *at) { munmap(at, size); });
  }
  return mapping ? std::string_view(mapping.get(), fileSize) : streamed;
}

std::optional<std::string_view> InputFile::line(uint32_t number) {
  std::string_view text = bytes();
  if (number == 0 || text.starts_with(kBytecodeMagic))
    return std::nullopt;
  if (text.starts_with(kByteOrderMark))
    text.remove_prefix(kByteOrderMark.size());
  if (lineStarts.empty())
    lineStarts.push_back(0);
  while (lineStarts.size() <= number && lineStarts.back() <= text.size())
    lineStarts.push_back(
        std::min(text.find('\n', lineStarts.back()), text.size()) + 1);
  if (lineStarts.size() <= number)
    return std::nullopt;
  size_t start = lineStarts[number - 1];
  text = text.substr(start, lineStarts[number] - 1 - start);
  text.remove_suffix(text.ends_with('\r'));
  return text;
}

} // namespace kiln::cli
