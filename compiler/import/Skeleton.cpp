#include "compiler/import/Skeleton.h"

#include "compiler/import/DiagnosticCollector.h"
#include "compiler/import/Limits.h"

#include "mlir/AsmParser/AsmParser.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace kiln {
namespace {

/// Shorter literals, splats among them, stay with MLIR's parser.
constexpr size_t kMinTakenDigits = 128;
/// A blob starts with its alignment.
constexpr size_t kAlignmentDigits = 8;
/// Shorter blobs cost little to check at once.
constexpr size_t kMinSkippedDigits = 4096;
/// The blob of a type with a longer text is not skipped.
constexpr size_t kMaxShapeLength = 128;

bool isWordCharacter(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '$' || c == '.';
}

/// The bytes of a constant of the type that `text` starts with, such as
/// `2x3xf32>`. Zero for rare types.
uint64_t guessBytes(StringRef text) {
  uint64_t bytes = 1, number = 0;
  while (!text.consumeInteger(10, number) && text.consume_front("x"))
    bytes = llvm::SaturatingMultiply(bytes, number);
  text = text.ltrim("bfisu");
  if (text.consumeInteger(10, number))
    return 0;
  return llvm::SaturatingMultiply(bytes, llvm::divideCeil(number, 8));
}

/// Knows just enough of MLIR's tokens to tell code from strings and comments.
/// It leaves what it does not understand for the parser to refuse.
class Scanner {
public:
  Scanner(SourceText &source, MLIRContext &context, Constants &constants,
          Digits digits)
      : source(source), context(context), constants(constants),
        skipsDigits(digits == Digits::CheckedWhenRead) {}

  FailureOr<Skeleton> run() {
    for (skipSpace(); at < source.size();) {
      if (failed(scanToken()))
        return failure();
      size_t end = at;
      skipSpace();
      if (defining && brackets.empty() &&
          llvm::is_contained(source.slice(end, at), '\n'))
        defining = nullptr;
    }
    copyUpTo(source.size());
    return std::move(skeleton);
  }

private:
  /// Hex digits in the source.
  struct Run {
    size_t start, end;
    size_t size() const { return end - start; }
  };

  char peek() const { return source[at]; }
  bool sees(StringRef text) const {
    for (size_t i = 0; i < text.size(); ++i)
      if (source[at + i] != text[i])
        return false;
    return true;
  }

  bool consume(StringRef text) {
    skipSpace();
    if (!sees(text))
      return false;
    at += text.size();
    return true;
  }

  InFlightDiagnostic errorAt(size_t offset) const {
    auto [row, column] = source.locate(offset);
    return emitError(FileLineColLoc::get(&context, kOwnFileName, row, column));
  }

  void skipSpace() {
    for (bool inComment = false; at < source.size(); ++at) {
      char c = peek();
      inComment = inComment ? c != '\r' && c != '\n' : c == '/' && sees("//");
      if (!inComment && !llvm::isSpace(c))
        break;
    }
  }

  void skipWord() {
    while (isWordCharacter(peek()))
      ++at;
  }

  std::string takeWord() {
    size_t start = at;
    skipWord();
    return source.slice(start, at);
  }

  /// Returns the string at the cursor, with its quotes.
  std::string takeString() {
    size_t start = at++;
    while (at < source.size() && peek() != '"' && peek() != '\n')
      at += peek() == '\\' ? 2 : 1;
    at = std::min(at + (peek() == '"'), source.size());
    return source.slice(start, at);
  }

  /// Returns the digits of the `"0x..."` at the cursor. If the closing quote
  /// follows the `expected` number of them, it looks at none.
  FailureOr<Run> takeHex(size_t expected = 0) {
    size_t start = at + 3;
    bool isSkipped = expected >= kMinSkippedDigits &&
                     expected < source.size() &&
                     source[start + expected] == '"';
    at = start + (isSkipped ? expected : source.countHexDigits(start));
    if (at == source.size())
      return errorAt(start - 3) << "the file ends inside this hex string";
    if (peek() != '"')
      return errorAt(at) << "expected a hex digit or the closing quote";
    if ((at - start) % 2)
      return errorAt(start - 3) << "hex string has an odd number of digits";
    return Run{start, at++};
  }

  void append(StringRef text) {
    if (size_t newlines = text.count('\n')) {
      line += newlines;
      lineStart = skeleton.text.size() + text.rfind('\n') + 1;
    }
    skeleton.text += text;
  }

  void copyUpTo(size_t end) {
    append(source.slice(copied, end));
    copied = end;
  }

  /// Puts `text` in the place of the source from `start` to the cursor, which
  /// must lie on one line.
  void replace(size_t start, StringRef text) {
    copyUpTo(start);
    append(text);
    copied = at;
    int64_t distance = int64_t(at - start) - int64_t(text.size());
    if (!skeleton.shifts.empty() && skeleton.shifts.back().line == line)
      distance += skeleton.shifts.back().distance;
    skeleton.shifts.push_back(
        {line, uint32_t(skeleton.text.size() - lineStart + 1), distance});
  }

  /// Turns the skeleton into spaces from `start` to the source's cursor.
  void blankFrom(size_t start) {
    copyUpTo(at);
    for (char &c : MutableArrayRef(skeleton.text.data(), skeleton.text.size())
                       .drop_front(start))
      if (c != '\n')
        c = ' ';
  }

  /// The position in the skeleton of the source's `offset`.
  size_t mark(size_t offset) {
    copyUpTo(offset);
    return skeleton.text.size();
  }

  LogicalResult scanToken() {
    char first = peek();
    char before = std::exchange(previous, first);
    if (first == '"') {
      takeString();
      return success();
    }
    if (first == '{' && sees("{-#"))
      return scanMetadata();
    if (first == '#' || first == '!')
      return scanAlias();
    if (first == '%' || first == '^' || first == '@') {
      // Unlike other names, those of values and blocks may hold hyphens.
      do {
        ++at;
        skipWord();
      } while (peek() == '-' && first != '@');
      return success();
    }
    if (!isWordCharacter(first))
      return scanPunctuation();

    size_t start = at;
    std::string word = takeWord();
    if (llvm::isDigit(first) && word.size() > kMaxNumberLength)
      return errorAt(start) << "number or shape is longer than the limit of "
                            << kMaxNumberLength << " characters";
    if (word == "dense" && sees("<\"0x"))
      return scanHexLiteral(start);
    if (word == "dense_resource" && skipsDigits)
      noteResourceSize();
    // After these, a `loc` is an attribute's value and must stay.
    if (word == "loc" && !StringRef("=,[(<").contains(before))
      return dropLocation(start);
    if (word == "mod" || word == "floordiv" || word == "ceildiv")
      return countOperator();
    return success();
  }

  /// Aliases of aliases can nest, and double in size, without many brackets.
  LogicalResult scanAlias() {
    size_t start = at++;
    skipWord();
    std::string name = source.slice(start, at);
    if (brackets.empty() && consume("=")) {
      previous = '=';
      defining = &aliases[name];
      return success();
    }
    Expansion used = aliases.lookup(name);
    if (defining) {
      defining->depth = std::max(defining->depth, brackets.size() + used.depth);
      defining->aliases =
          llvm::SaturatingAdd(defining->aliases, used.aliases, size_t(1));
    } else if (used.depth > kMaxNesting) {
      return errorAt(start)
             << "aliases nest deeper than the limit of " << kMaxNesting;
    } else if (used.aliases > kMaxAliasesInOne) {
      return errorAt(start) << "alias expands to more than the limit of "
                            << kMaxAliasesInOne << " others";
    }
    return success();
  }

  LogicalResult scanPunctuation() {
    char c = source[at++];
    if ((c == '-' && peek() == '>') || (c == '<' && peek() == '=')) {
      ++at;
      return success();
    }
    if (StringRef("([{<").contains(c)) {
      brackets.push_back(c);
      if (brackets.size() > kMaxNesting)
        return errorAt(at - 1)
               << "brackets nest deeper than the limit of " << kMaxNesting;
    } else if (StringRef(")]}>").contains(c)) {
      if (!brackets.empty() && (c != '>' || brackets.back() == '<'))
        brackets.pop_back();
    } else if (StringRef("+-*").contains(c)) {
      return countOperator();
    } else if (StringRef(",=:").contains(c)) {
      operators = 0;
    }
    return success();
  }

  LogicalResult countOperator() {
    if (++operators > kMaxAffineOperators)
      return errorAt(at - 1) << "expression has more than the limit of "
                             << kMaxAffineOperators << " operators";
    return success();
  }

  /// Without its `loc(...)`, an op is located where the text has it.
  LogicalResult dropLocation(size_t start) {
    if (!consume("("))
      return success();
    size_t depth = 1;
    for (skipSpace(); at < source.size(); skipSpace()) {
      if (peek() == '"') {
        takeString();
        continue;
      }
      char c = source[at++];
      depth += (c == '(') - (c == ')');
      if (depth == 0) {
        blankFrom(mark(start));
        return success();
      }
    }
    return errorAt(start) << "the file ends inside this location";
  }

  /// Looks ahead at `<name> : tensor<...>`.
  void noteResourceSize() {
    size_t start = at;
    if (consume("<")) {
      std::string name = takeWord();
      if (consume(">") && consume(":") && consume("tensor<"))
        blobDigits[name] =
            kAlignmentDigits +
            2 * guessBytes(source.slice(at, at + kMaxShapeLength));
    }
    at = start;
  }

  /// Turns a long `dense<"0x...">` into a `dense_resource`.
  LogicalResult scanHexLiteral(size_t start) {
    ++at;
    FailureOr<Run> digits = takeHex();
    if (failed(digits))
      return failure();
    size_t end = at;
    // Some ops take a vector of literals, and would not take a resource.
    bool isVector = consume(">") && consume(":") && consume("vector");
    at = end;
    brackets.push_back('<');
    if (digits->size() < kMinTakenDigits || isVector)
      return success();
    std::string name = "literal#" + std::to_string(skeleton.shifts.size());
    replace(start, "dense_resource<\"" + name + "\"");
    return define(name, *digits, start);
  }

  LogicalResult define(StringRef name, Run digits, size_t offset) {
    if (constants.findResource(name))
      return errorAt(offset) << "resource '" << name << "' is defined twice";
    constants.addResource(name,
                          source.hex(digits.start, digits.end, constants));
    return success();
  }

  /// Reads `key: value, ...` and then `close`.
  LogicalResult scanEntries(StringRef close,
                            function_ref<LogicalResult(StringRef)> scanValue) {
    if (consume(close))
      return success();
    do {
      skipSpace();
      std::string key = peek() == '"' ? takeString() : takeWord();
      if (key.empty() || !consume(":"))
        return errorAt(at) << "expected 'name: value' in the file's metadata";
      if (key.starts_with("\"")) {
        auto text = dyn_cast_or_null<StringAttr>(parseAttribute(key, &context));
        if (!text)
          return failure();
        key = text.str();
      }
      skipSpace();
      if (failed(scanValue(key)))
        return failure();
    } while (consume(","));
    if (!consume(close))
      return errorAt(at) << "expected ',' or '" << close
                         << "' in the file's metadata";
    return success();
  }

  LogicalResult scanGroup(function_ref<LogicalResult(StringRef)> scanValue) {
    if (!consume("{"))
      return errorAt(at) << "expected '{' in the file's metadata";
    return scanEntries("}", scanValue);
  }

  LogicalResult scanBlob(StringRef name) {
    size_t start = at;
    if (!sees("\"0x"))
      return errorAt(at) << "expected a hex string for resource '" << name
                         << "'";
    FailureOr<Run> digits = takeHex(blobDigits.lookup(name));
    if (failed(digits))
      return failure();
    if (digits->size() < kAlignmentDigits)
      return errorAt(start)
             << "resource '" << name << "' lacks its four bytes of alignment";
    replace(start, "");
    return define(name, {digits->start + kAlignmentDigits, digits->end}, start);
  }

  /// Keeps the blobs of `{-# ... #-}`. The rest of it concerns other tools.
  LogicalResult scanMetadata() {
    size_t start = mark(at);
    at += 3;
    LogicalResult result = scanEntries("#-}", [&](StringRef section) {
      return scanGroup([&](StringRef owner) {
        return scanGroup([&](StringRef key) {
          if (section == "dialect_resources" && owner == "builtin")
            return scanBlob(key);
          peek() == '"' ? takeString() : takeWord();
          return success();
        });
      });
    });
    blankFrom(start);
    return result;
  }

  SourceText &source;
  MLIRContext &context;
  Constants &constants;
  bool skipsDigits;
  /// How long each blob should be, by the type of its user.
  llvm::StringMap<size_t> blobDigits;
  /// The cursor, and the start of what the skeleton still lacks.
  size_t at = 0, copied = 0;
  /// The first character of the last token.
  char previous = '\0';
  SmallVector<char> brackets;
  unsigned operators = 0;

  struct Expansion {
    size_t depth = 0, aliases = 0;
  };
  llvm::StringMap<Expansion> aliases;
  /// The alias on whose line the cursor is.
  Expansion *defining = nullptr;

  Skeleton skeleton;
  /// The skeleton's last line, and where it starts.
  uint32_t line = 1;
  size_t lineStart = 0;
};

} // namespace

Location Skeleton::locate(Location location) const {
  auto place = dyn_cast<FileLineColLoc>(location);
  if (!place)
    return location;
  auto after = llvm::partition_point(shifts, [&](const Shift &shift) {
    return std::pair(shift.line, shift.column) <=
           std::pair(place.getLine(), place.getColumn());
  });
  if (after == shifts.begin() || after[-1].line != place.getLine())
    return location;
  return FileLineColLoc::get(place.getFilename(), place.getLine(),
                             place.getColumn() + after[-1].distance);
}

FailureOr<Skeleton> extractSkeleton(SourceText &source, MLIRContext &context,
                                    Constants &constants, Digits digits) {
  return Scanner(source, context, constants, digits).run();
}

} // namespace kiln
