#ifndef KILN_CLIENT_CLI_IO_TEXT_H
#define KILN_CLIENT_CLI_IO_TEXT_H

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::cli {

/// `text` as valid UTF-8 that cannot steer a terminal: a tab becomes spaces,
/// and other control characters and stray bytes become `<1B>` and the like.
/// Line feeds stay only if `keepLines`.
std::string printable(std::string_view text, bool keepLines = false);

/// How many terminal columns `printable` text takes.
size_t columnsOf(std::string_view text);

/// `512 B`, `1.5 KiB`, `181.0 MiB`.
std::string formatBytes(uint64_t bytes);
/// `512`, `1.50 k`, `2.31 G`.
std::string formatCount(double count);
/// `250 ns`, `1.50 ms`, `2.31 s`.
std::string formatSeconds(double seconds);
/// `1 kernel`, `2 kernels`.
std::string countOf(uint64_t count, const std::string &noun);

/// Rows of cells.
struct Table {
  std::vector<std::vector<std::string>> rows;
  /// An `l` or an `r` for each column.
  std::string alignment;

  /// In aligned columns, as `printable` text.
  std::string format() const;
};

} // namespace kiln::cli

#endif // KILN_CLIENT_CLI_IO_TEXT_H
