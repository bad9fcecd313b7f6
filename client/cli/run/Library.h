#ifndef KILN_CLIENT_CLI_RUN_LIBRARY_H
#define KILN_CLIENT_CLI_RUN_LIBRARY_H

#include "client/cli/report/Report.h"
#include "proto/Descriptor.h"

namespace kiln::cli {

/// A compiled shared object, loaded into this process for good.
class Library {
public:
  /// Fails if this machine cannot run it. From then on, a crash ends the
  /// process with a message and the exit code of a fault.
  static absl::StatusOr<Library> load(Descriptor image, Report report);

  const Report &report() const { return facts; }
  /// The function of that name, or the only one if `name` is empty.
  absl::StatusOr<const Report::Entry *> entry(std::string_view name) const;
  /// Null if the library has no such global symbol.
  template <typename Function> Function *find(const std::string &symbol) const {
    return reinterpret_cast<Function *>(address(symbol));
  }

  /// The code of a function, local or global.
  struct Extent {
    std::string symbol;
    uintptr_t begin = 0, end = 0;
  };
  /// In order of address.
  std::vector<Extent> functions() const;

private:
  void *address(const std::string &symbol) const;

  Descriptor image;
  Report facts;
  void *handle = nullptr;
};

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_RUN_LIBRARY_H
