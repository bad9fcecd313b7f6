#include "client/cli/run/Library.h"

#include "client/cli/io/ExitCode.h"
#include "client/cli/io/InputFile.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <csignal>
#include <dlfcn.h>
#include <link.h>
#include <span>
#include <unistd.h>

namespace kiln::cli {
namespace {

std::string pathOf(const Descriptor &file) {
  return absl::StrCat("/proc/self/fd/", file.get());
}

void reportCrash(int) {
  constexpr std::string_view kMessage =
      "kiln: error: the compiled program crashed\n"
      "kiln: note: unless it indexes out of bounds or divides by zero, this "
      "is a fault in kiln\n";
  std::ignore = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(static_cast<int>(ExitCode::Fault));
}

absl::Status cannotRun(const Report::Target &target) {
  return failure(ExitCode::Usage,
                 absl::StrCat("this machine cannot run code for ", target.cpu,
                              target.features.empty() ? "" : " with ",
                              target.features));
}

} // namespace

absl::StatusOr<Library> Library::load(Descriptor image, Report report) {
  Library library;
  library.image = std::move(image);
  library.facts = std::move(report);
  const Report::Target &target = library.facts.targets.at(0);
  if (!target.triple.starts_with(KILN_HOST_ARCHITECTURE))
    return cannotRun(target);
  library.handle = dlopen(pathOf(library.image).c_str(), RTLD_NOW);
  if (!library.handle)
    return failure(
        ExitCode::Rejected,
        absl::StrCat("cannot load the compiled program: ", dlerror()));
  for (int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP})
    std::signal(signal, reportCrash);
  if (!library.find<int()>(library.facts.prefix + "cpu_supported")())
    return cannotRun(target);
  return library;
}

absl::StatusOr<const Report::Entry *>
Library::entry(std::string_view name) const {
  name.remove_prefix(name.starts_with('@'));
  std::string known;
  for (const Report::Entry &entry : facts.entries) {
    if (name.empty() ? facts.entries.size() == 1 : entry.name == name)
      return &entry;
    absl::StrAppend(&known, known.empty() ? "'" : ", '", entry.name, "'");
  }
  if (known.empty())
    return failure(ExitCode::Rejected, "the module has no public function");
  return failure(ExitCode::Usage,
                 absl::StrCat(name.empty() ? "name a function with --function"
                                           : "there is no public function '" +
                                                 std::string(name) + "'",
                              "; the module has ", known));
}

void *Library::address(const std::string &symbol) const {
  return dlsym(handle, symbol.c_str());
}

std::vector<Library::Extent> Library::functions() const {
  link_map *loaded = nullptr;
  absl::StatusOr<InputFile> file = InputFile::open(pathOf(image));
  if (!file.ok() || dlinfo(handle, RTLD_DI_LINKMAP, &loaded) != 0)
    return {};
  // The image's code runs in this process, so its tables are trusted as well.
  const char *bytes = file->bytes().data();
  const auto *header = reinterpret_cast<const Elf64_Ehdr *>(bytes);
  std::span sections(
      reinterpret_cast<const Elf64_Shdr *>(bytes + header->e_shoff),
      header->e_shnum);
  std::vector<Extent> extents;
  for (const Elf64_Shdr &table : sections) {
    if (table.sh_type != SHT_SYMTAB)
      continue;
    const char *names = bytes + sections[table.sh_link].sh_offset;
    for (const Elf64_Sym &symbol :
         std::span(reinterpret_cast<const Elf64_Sym *>(bytes + table.sh_offset),
                   table.sh_size / sizeof(Elf64_Sym))) {
      uintptr_t begin = loaded->l_addr + symbol.st_value;
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC)
        extents.push_back(
            {names + symbol.st_name, begin, begin + symbol.st_size});
    }
  }
  std::ranges::sort(extents, {}, &Extent::begin);
  return extents;
}

} // namespace kiln::cli
