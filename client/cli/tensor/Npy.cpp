#include "client/cli/tensor/Npy.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <optional>

namespace kiln::cli {
namespace {

using Kind = ElementType::Kind;

constexpr std::string_view kMagic = "\x93NUMPY";
/// NumPy's own limit.
constexpr size_t kMaxRank = 64;

/// NumPy's type codes, less the byte order. The first for a type is written.
constexpr std::pair<std::string_view, ElementType> kTypeCodes[] = {
    {"b1", {Kind::Bool, 1}},       {"i1", {Kind::Signed, 1}},
    {"i2", {Kind::Signed, 2}},     {"i4", {Kind::Signed, 4}},
    {"i8", {Kind::Signed, 8}},     {"u1", {Kind::Unsigned, 1}},
    {"u2", {Kind::Unsigned, 2}},   {"u4", {Kind::Unsigned, 4}},
    {"u8", {Kind::Unsigned, 8}},   {"f2", {Kind::Float, 2}},
    {"f4", {Kind::Float, 4}},      {"f8", {Kind::Float, 8}},
    {"c8", {Kind::Complex, 8}},    {"c16", {Kind::Complex, 16}},
    {"V2", {Kind::BrainFloat, 2}}, {"V1", {Kind::Opaque, 1}},
    {"f1", {Kind::Opaque, 1}}};

absl::Status refuse(const std::string &reason) {
  return absl::InvalidArgumentError(reason);
}

struct Header {
  std::optional<std::string_view> descr;
  std::optional<bool> fortranOrder;
  std::optional<std::vector<int64_t>> shape;
};

/// Reads the Python dictionary that describes the array.
class HeaderParser {
public:
  explicit HeaderParser(std::string_view text) : rest(text) {}

  absl::StatusOr<Header> parse() {
    Header header;
    bool valid = eat("{");
    while (valid && !eat("}")) {
      std::optional<std::string_view> key = string();
      valid = key && eat(":");
      if (key == "descr" && eat("["))
        return refuse("its elements are records, not numbers");
      valid = valid && value(*key, header);
      eat(",");
    }
    if (!valid || !header.descr || !header.fortranOrder || !header.shape)
      return refuse("its .npy header is malformed");
    return header;
  }

private:
  bool value(std::string_view key, Header &header) {
    if (key == "descr")
      return (header.descr = string()).has_value();
    if (key == "shape")
      return (header.shape = tuple()).has_value();
    header.fortranOrder = eat("True");
    return key == "fortran_order" && (*header.fortranOrder || eat("False"));
  }

  bool eat(std::string_view token) {
    while (!rest.empty() && absl::ascii_isspace(rest.front()))
      rest.remove_prefix(1);
    if (!rest.starts_with(token))
      return false;
    rest.remove_prefix(token.size());
    return true;
  }

  std::optional<std::string_view> string() {
    char quote = eat("'") ? '\'' : eat("\"") ? '"' : 0;
    size_t end = rest.find(quote);
    if (!quote || end == rest.npos)
      return std::nullopt;
    std::string_view text = rest.substr(0, end);
    rest.remove_prefix(end + 1);
    return text;
  }

  std::optional<std::vector<int64_t>> tuple() {
    if (!eat("("))
      return std::nullopt;
    std::vector<int64_t> extents;
    while (!eat(")")) {
      auto [end, error] = std::from_chars(
          rest.data(), rest.data() + rest.size(), extents.emplace_back());
      if (error != std::errc() || extents.back() < 0 ||
          extents.size() > kMaxRank)
        return std::nullopt;
      rest.remove_prefix(end - rest.data());
      eat("L"); // Python 2 marked its long integers.
      eat(",");
    }
    return extents;
  }

  std::string_view rest;
};

/// Takes everything before the elements off the front of `file`.
absl::StatusOr<Header> consumeHeader(std::string_view &file) {
  if (file.starts_with("PK\3\4"))
    return refuse("it is an .npz archive; save each array with numpy.save");
  if (!file.starts_with(kMagic) || file.size() < kMagic.size() + 6)
    return refuse("it is not an .npy file");
  int version = static_cast<uint8_t>(file[kMagic.size()]);
  if (version < 1 || version > 3)
    return refuse(absl::StrCat(".npy version ", version, " is unknown"));
  file.remove_prefix(kMagic.size() + 2);

  uint32_t length = 0;
  size_t lengthBytes = version == 1 ? 2 : 4;
  std::memcpy(&length, file.data(), lengthBytes);
  file.remove_prefix(lengthBytes);
  if (length > file.size())
    return refuse("it ends inside its header");
  std::string_view text = file.substr(0, length);
  file.remove_prefix(length);
  return HeaderParser(text).parse();
}

absl::StatusOr<ElementType> elementTypeOf(std::string_view descr) {
  std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0);
  for (auto [known, type] : kTypeCodes)
    if (code == known)
      return type;
  return refuse(absl::StrCat("its element type '",
                             absl::CHexEscape(std::string(descr.substr(0, 32))),
                             "' has no counterpart in MLIR"));
}

void copyFromFortranOrder(std::string_view data, Tensor &tensor) {
  const std::vector<int64_t> &shape = tensor.type().shape;
  size_t bytes = tensor.type().element.bytes;
  for (size_t position = 0; position < tensor.size(); ++position) {
    size_t remaining = position, source = 0;
    for (size_t axis = shape.size(); axis-- > 0; remaining /= shape[axis])
      source = source * shape[axis] + remaining % shape[axis];
    std::memcpy(tensor.at(position), data.data() + source * bytes, bytes);
  }
}

void swapBytes(Tensor &tensor) {
  ElementType element = tensor.type().element;
  size_t unit = element.bytes / (element.kind == Kind::Complex ? 2 : 1);
  for (std::byte *at = tensor.at(0); at < tensor.at(tensor.size()); at += unit)
    std::reverse(at, at + unit);
}

} // namespace

absl::StatusOr<Tensor> parseNpy(std::string_view file) {
  absl::StatusOr<Header> header = consumeHeader(file);
  if (!header.ok())
    return header.status();
  absl::StatusOr<ElementType> element = elementTypeOf(*header->descr);
  if (!element.ok())
    return element.status();
  TensorType type{*header->shape, *element};
  absl::StatusOr<size_t> size = type.byteSize();
  if (!size.ok())
    return size.status();
  if (*size != file.size())
    return refuse(absl::StrCat(type.name(), " takes ", *size,
                               " bytes, but it holds ", file.size()));

  absl::StatusOr<Tensor> tensor = Tensor::allocate(type);
  if (!tensor.ok())
    return tensor;
  if (*header->fortranOrder)
    copyFromFortranOrder(file, *tensor);
  else
    std::memcpy(tensor->at(0), file.data(), file.size());
  if (header->descr->starts_with('>'))
    swapBytes(*tensor);
  if (element->kind == Kind::Bool)
    for (std::byte &flag : tensor->bytes())
      flag = std::byte{flag != std::byte{0}};
  return tensor;
}

std::string npyHeader(const TensorType &type) {
  auto *code = std::ranges::find_if(kTypeCodes, [&](const auto &entry) {
    return entry.second.kind == type.element.kind &&
           entry.second.bytes == type.element.bytes;
  });
  std::string text = absl::StrCat(
      "{'descr': '", type.element.bytes == 1 ? "|" : "<",
      std::string(code->first), "', 'fortran_order': False, 'shape': (",
      absl::StrJoin(type.shape, ", "), type.shape.size() == 1 ? "," : "",
      "), }");
  // The elements start at a multiple of 64, after a newline.
  size_t preamble = kMagic.size() + 4;
  text.resize((preamble + text.size()) / 64 * 64 + 63 - preamble, ' ');
  text += '\n';
  return std::string(kMagic) + '\1' + '\0' + static_cast<char>(text.size()) +
         static_cast<char>(text.size() >> 8) + text;
}

} // namespace kiln::cli
