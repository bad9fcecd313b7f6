#include "proto/PrivateServer.h"

#include "proto/Digest.h"

#include <absl/strings/str_cat.h>

#include <sys/stat.h>
#include <unistd.h>

namespace kiln {
namespace {

namespace fs = std::filesystem;

/// Leaves room for kiln's own names within a socket path's limit.
constexpr size_t kMaxRuntimeDirectoryBytes = 64;

fs::path pathFromEnvironment(const char *name) {
  const char *value = getenv(name);
  return value ? value : "";
}

/// Whether `path` is a directory that only this user can enter.
bool isPrivate(const fs::path &path) {
  struct stat status;
  return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         status.st_uid == geteuid() && (status.st_mode & 077) == 0;
}

fs::path runtimeDirectory() {
  fs::path base = pathFromEnvironment("XDG_RUNTIME_DIR");
  if (base.is_absolute() && base.native().size() <= kMaxRuntimeDirectoryBytes &&
      isPrivate(base))
    return base / "kiln";
  return absl::StrCat("/tmp/kiln-", geteuid());
}

} // namespace

fs::path defaultCacheDirectory() {
  if (fs::path path = pathFromEnvironment("KILN_CACHE_DIR"); !path.empty())
    return path;
  if (fs::path path = pathFromEnvironment("XDG_CACHE_HOME"); path.is_absolute())
    return path / "kiln";
  if (fs::path path = pathFromEnvironment("HOME"); path.is_absolute())
    return path / ".cache/kiln";
  return runtimeDirectory() / "cache";
}

fs::path ownProgramDirectory() {
  std::error_code ignored;
  return fs::read_symlink("/proc/self/exe", ignored).parent_path();
}

absl::StatusOr<Address> privateServerAddress(const fs::path &programDirectory,
                                             const fs::path &cacheDirectory) {
  std::string build;
  for (const char *name : {"kilnd", "kiln-worker"}) {
    fs::path program = programDirectory / name;
    struct stat status;
    if (stat(program.c_str(), &status) != 0)
      return systemError("find " + program.native());
    absl::StrAppend(&build, status.st_dev, " ", status.st_ino, " ",
                    status.st_size, " ", status.st_mtim.tv_sec, " ",
                    status.st_mtim.tv_nsec, " ");
  }

  fs::path directory = runtimeDirectory();
  if (mkdir(directory.c_str(), 0700) != 0 && errno != EEXIST)
    return systemError("create " + directory.native());
  if (!isPrivate(directory))
    return absl::PermissionDeniedError(
        directory.native() +
        " is not a directory of this user's alone; remove it, or set "
        "XDG_RUNTIME_DIR to one that is");

  std::error_code ignored;
  fs::path cache =
      (fs::absolute(cacheDirectory, ignored) / "").lexically_normal();
  std::string name = toHex(hashFields({build, cache.native()})).substr(0, 20);
  return Address{directory / name};
}

} // namespace kiln
