#include "compiler/host/SymbolNames.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Support/Regex.h"
#include "llvm/TargetParser/Triple.h"

using llvm::StringRef;

namespace kiln::host {
namespace {

constexpr StringRef kSuffixes[] = {
    "",        "_workspace_bytes",        "_result_shapes",
    "_packed", "_packed_workspace_bytes", "_packed_result_shapes"};

/// The keywords of C and C++, and what compilers and the header define.
constexpr StringRef kReservedWords =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch "
    "char char8_t char16_t char32_t class co_await co_return co_yield compl "
    "concept const const_cast consteval constexpr constinit continue "
    "contract_assert decltype default delete do double dynamic_cast else enum "
    "explicit export extern false float for friend goto if inline int long "
    "mutable namespace new noexcept not not_eq nullptr operator or or_eq "
    "private protected public register reinterpret_cast requires restrict "
    "return short signed sizeof static static_assert static_cast struct switch "
    "template this thread_local throw true try typedef typeid typename typeof "
    "typeof_unqual union unsigned using virtual void volatile wchar_t while "
    "xor xor_eq NULL linux main max_align_t nullptr_t offsetof ptrdiff_t "
    "size_t std unix unreachable kiln_context kiln_openmp_parallel_for "
    "kiln_status";

bool isLibraryName(StringRef name) {
  static const llvm::TargetLibraryInfoImpl library(
      llvm::Triple("x86_64-unknown-linux-gnu"));
  static const llvm::Regex integers("^(u?int(_least|_fast)?([0-9]+|ptr|max)_t|"
                                    "(U?INT[A-Z0-9_]*|SIZE|PTRDIFF|WCHAR|WINT|"
                                    "SIG_ATOMIC)_(MIN|MAX|WIDTH|C))$");
  llvm::LibFunc function;
  return library.getLibFunc(name, function) || integers.match(name);
}

std::string identifierFor(StringRef name) {
  std::string identifier = name.str();
  for (char &letter : identifier)
    if (!llvm::isAlnum(letter))
      letter = '_';
  StringRef text = identifier;
  bool reserved = text.starts_with("__") || text.starts_with("KILN_") ||
                  text.starts_with("kiln_rt") ||
                  (text.size() > 1 && text[0] == '_' && llvm::isUpper(text[1]));
  if (text.empty() || llvm::isDigit(text[0]) || reserved)
    return "f_" + identifier;
  return identifier;
}

} // namespace

bool isReservedName(StringRef name) {
  return identifierFor(name) != name || isLibraryName(name) ||
         llvm::is_contained(llvm::split(kReservedWords, ' '), name);
}

void chooseSymbols(Program &program, const std::string &prefix) {
  llvm::StringSet<> taken = {prefix + "status_message",
                             prefix + "cpu_supported"};
  for (const Entry &external : program.externals)
    taken.insert(external.symbol);
  for (const CodePiece &piece : program.code)
    taken.insert(piece.symbol);
  for (const DataPiece &piece : program.data)
    taken.insert(piece.symbol);

  auto claim = [&](Entry &entry, const std::string &symbol) {
    auto isTaken = [&](StringRef suffix) {
      return taken.contains(symbol + suffix.str());
    };
    if (isReservedName(symbol) || llvm::any_of(kSuffixes, isTaken))
      return;
    for (StringRef suffix : kSuffixes)
      taken.insert(symbol + suffix.str());
    entry.symbol = symbol;
  };
  // A name that needs no change goes before one that only becomes equal to it.
  for (Entry &entry : program.entries)
    if (std::string plain = prefix + entry.name; identifierFor(plain) == plain)
      claim(entry, plain);
  llvm::StringMap<unsigned> attempts;
  for (Entry &entry : program.entries) {
    std::string stem = identifierFor(prefix + entry.name);
    while (entry.symbol.empty()) {
      unsigned attempt = ++attempts[stem];
      claim(entry, attempt == 1 ? stem : stem + "_" + std::to_string(attempt));
    }
  }
}

} // namespace kiln::host
