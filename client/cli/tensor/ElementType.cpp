#include "client/cli/tensor/ElementType.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <bit>
#include <cstring>

namespace kiln::cli {
namespace {

template <typename T> T loadAs(const std::byte *element) {
  T value;
  std::memcpy(&value, element, sizeof value);
  return value;
}

template <typename T> void storeAs(T value, std::byte *element) {
  std::memcpy(element, &value, sizeof value);
}

uint16_t roundToBrainFloat(float value) {
  auto bits = std::bit_cast<uint32_t>(value);
  if (std::isnan(value))
    return bits >> 16 | 0x40;
  return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

/// The type of either half of a complex number.
ElementType partOf(ElementType complex) {
  return {ElementType::Kind::Float, complex.bytes / 2};
}

/// The N of a `name` that is `prefix` and N, or else 0.
unsigned widthAfter(std::string_view prefix, std::string_view name) {
  unsigned bits = 0;
  if (!name.starts_with(prefix) ||
      !absl::SimpleAtoi(std::string(name.substr(prefix.size())), &bits))
    return 0;
  return bits;
}

} // namespace

absl::StatusOr<ElementType> ElementType::parse(std::string_view name) {
  static constexpr std::pair<std::string_view, ElementType> kNamed[] = {
      {"i1", {Kind::Bool, 1}},
      {"index", {Kind::Signed, 8}},
      {"f16", {Kind::Float, 2}},
      {"f32", {Kind::Float, 4}},
      {"f64", {Kind::Float, 8}},
      {"bf16", {Kind::BrainFloat, 2}},
      {"complex<f32>", {Kind::Complex, 8}},
      {"complex<f64>", {Kind::Complex, 16}}};
  for (auto [spelling, type] : kNamed)
    if (name == spelling)
      return type;
  if (name.starts_with("f8E") || name.starts_with("f6E") ||
      name.starts_with("f4E"))
    return ElementType{Kind::Opaque, 1};
  for (std::string_view prefix : {"i", "si", "ui"})
    if (unsigned bits = widthAfter(prefix, name); bits > 0 && bits <= 64)
      return ElementType{prefix == "ui" ? Kind::Unsigned : Kind::Signed,
                         std::bit_ceil((bits + 7) / 8)};
  return absl::InvalidArgumentError(absl::StrCat(
      "no array can hold elements of type '", std::string(name), "'"));
}

std::string ElementType::name() const {
  switch (kind) {
  case Kind::Bool:
    return "i1";
  case Kind::Signed:
    return absl::StrCat("i", bytes * 8);
  case Kind::Unsigned:
    return absl::StrCat("ui", bytes * 8);
  case Kind::Float:
  case Kind::Opaque:
    return absl::StrCat("f", bytes * 8);
  case Kind::BrainFloat:
    return "bf16";
  case Kind::Complex:
    return absl::StrCat("complex<", partOf(*this).name(), ">");
  }
}

std::complex<double> ElementType::load(const std::byte *element) const {
  if (kind == Kind::Complex)
    return {partOf(*this).load(element).real(),
            partOf(*this).load(element + bytes / 2).real()};
  if (kind == Kind::BrainFloat)
    return std::bit_cast<float>(uint32_t{loadAs<uint16_t>(element)} << 16);
  if (bytes == 2)
    return static_cast<double>(loadAs<_Float16>(element));
  return bytes == 4 ? loadAs<float>(element) : loadAs<double>(element);
}

void ElementType::store(double value, std::byte *element) const {
  if (kind == Kind::Complex) {
    partOf(*this).store(value, element);
    partOf(*this).store(0, element + bytes / 2);
  } else if (kind == Kind::BrainFloat) {
    storeAs(roundToBrainFloat(static_cast<float>(value)), element);
  } else if (bytes == 2) {
    storeAs(static_cast<_Float16>(value), element);
  } else if (bytes == 4) {
    storeAs(static_cast<float>(value), element);
  } else {
    storeAs(value, element);
  }
}

std::string ElementType::format(const std::byte *element) const {
  if (isInexact()) {
    std::complex<double> value = load(element);
    if (kind == Kind::Complex)
      return absl::StrFormat("%.7g%+.7gi", value.real(), value.imag());
    return absl::StrFormat("%.*g", bytes == 8 ? 16 : 7, value.real());
  }
  uint64_t bits = 0;
  std::memcpy(&bits, element, bytes);
  if (kind == Kind::Opaque)
    return absl::StrFormat("0x%02x", bits);
  if (kind != Kind::Signed)
    return absl::StrCat(bits);
  size_t unused = 64 - bytes * 8;
  return absl::StrCat(static_cast<int64_t>(bits << unused) >> unused);
}

} // namespace kiln::cli
