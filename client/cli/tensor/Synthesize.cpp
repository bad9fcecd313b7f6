#include "client/cli/tensor/Synthesize.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <cstring>
#include <random>

namespace kiln::cli {
namespace {

/// Takes whatever fits the width as a signed or as an unsigned number.
bool parseInteger(const std::string &text, ElementType type,
                  std::byte *element) {
  size_t width = type.kind == ElementType::Kind::Bool ? 1 : type.bytes * 8;
  uint64_t bits = 0;
  int64_t negative = 0;
  if (absl::SimpleAtoi(text, &bits)) {
    if (width < 64 && bits >> width != 0)
      return false;
  } else if (width > 1 && absl::SimpleAtoi(text, &negative) &&
             negative >> (width - 1) == -1) {
    bits = negative;
  } else {
    return false;
  }
  std::memcpy(element, &bits, type.bytes);
  return true;
}

bool parseElement(const std::string &text, ElementType type,
                  std::byte *element) {
  if (type.kind == ElementType::Kind::Opaque)
    return false;
  if (!type.isInexact())
    return parseInteger(text, type, element);
  double value = 0;
  if (!absl::SimpleAtod(text, &value))
    return false;
  type.store(value, element);
  return true;
}

} // namespace

absl::StatusOr<Tensor> parseTensorLiteral(std::string_view text,
                                          uint64_t seed) {
  size_t equals = text.find('=');
  absl::StatusOr<TensorType> type = TensorType::parse(text.substr(0, equals));
  if (!type.ok())
    return type.status();
  std::string values(text.substr(equals + 1));
  if (values == "random")
    return randomTensor(*type, seed);

  absl::StatusOr<Tensor> tensor = Tensor::allocate(*type);
  if (!tensor.ok())
    return tensor;
  std::vector<std::string> words = absl::StrSplit(values, ',');
  if (words.size() != 1 && words.size() != tensor->size())
    return absl::InvalidArgumentError(
        absl::StrCat(type->name(), " takes 1 value or ", tensor->size(),
                     ", but there are ", words.size()));
  for (size_t i = 0; i < tensor->size(); ++i) {
    if (i >= words.size())
      std::memcpy(tensor->at(i), tensor->at(0), type->element.bytes);
    else if (!parseElement(words[i], type->element, tensor->at(i)))
      return absl::InvalidArgumentError(absl::StrCat(
          "'", words[i], "' is not a value of type ", type->element.name()));
  }
  return tensor;
}

absl::StatusOr<Tensor> randomTensor(const TensorType &type, uint64_t seed) {
  absl::StatusOr<Tensor> tensor = Tensor::allocate(type);
  if (!tensor.ok())
    return tensor;
  // The standard fixes this engine's sequence, but not its distributions'.
  std::mt19937_64 engine(seed);
  for (size_t i = 0; i < tensor->size(); ++i) {
    uint64_t bits = engine(), bit = bits & 1;
    if (type.element.isInexact())
      type.element.store(static_cast<double>(bits >> 11) * 0x1p-52 - 1,
                         tensor->at(i));
    else
      std::memcpy(tensor->at(i), &bit, type.element.bytes);
  }
  return tensor;
}

} // namespace kiln::cli
