#include "client/cli/tensor/Tensor.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <unistd.h>

namespace kiln::cli {
namespace {

constexpr size_t kCacheLine = 64;
constexpr size_t kElementsInSummary = 12;

size_t physicalMemory() {
  return static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

} // namespace

absl::StatusOr<TensorType> TensorType::parse(std::string_view text) {
  TensorType type;
  while (!text.empty() && absl::ascii_isdigit(text.front())) {
    size_t cross = text.find('x');
    std::string extent(text.substr(0, cross));
    if (cross == text.npos ||
        !absl::SimpleAtoi(extent, &type.shape.emplace_back()))
      return absl::InvalidArgumentError("expected a type such as 8x64xf32");
    text.remove_prefix(cross + 1);
  }
  absl::StatusOr<ElementType> element = ElementType::parse(text);
  if (!element.ok())
    return element.status();
  type.element = *element;
  return type;
}

std::string TensorType::name() const {
  std::string text;
  for (int64_t extent : shape)
    text += extent == kDynamic ? "?x" : absl::StrCat(extent, "x");
  return text + element.name();
}

absl::StatusOr<size_t> TensorType::byteSize() const {
  auto size = static_cast<int64_t>(element.bytes);
  for (int64_t extent : shape)
    if (extent < 0 || __builtin_mul_overflow(size, extent, &size))
      return absl::InvalidArgumentError(
          absl::StrCat("no array can have the type ", name()));
  return size;
}

bool TensorType::accepts(const TensorType &given) const {
  return element.matches(given.element) &&
         std::ranges::equal(shape, given.shape, [](int64_t own, int64_t other) {
           return own == kDynamic || own == other;
         });
}

absl::StatusOr<Tensor> Tensor::allocate(TensorType type) {
  absl::StatusOr<size_t> size = type.byteSize();
  if (!size.ok())
    return size.status();
  Tensor tensor;
  // Linux would grant more, and kill the process once it is written.
  if (*size < physicalMemory())
    tensor.storage.reset(static_cast<std::byte *>(
        std::aligned_alloc(kCacheLine, (*size / kCacheLine + 1) * kCacheLine)));
  if (!tensor.storage)
    return absl::InvalidArgumentError(
        absl::StrCat(type.name(), " does not fit in this machine's memory"));
  tensor.tensorType = std::move(type);
  tensor.byteCount = *size;
  std::ranges::fill(tensor.bytes(), std::byte{0xff});
  return tensor;
}

std::string Tensor::summary() const {
  std::string values;
  for (size_t i = 0; i < std::min(size(), kElementsInSummary); ++i)
    absl::StrAppend(&values, i ? " " : "", tensorType.element.format(at(i)));
  if (size() > kElementsInSummary)
    values += " ...";
  if (!tensorType.shape.empty())
    values = absl::StrCat("[", values, "]");
  return absl::StrCat(tensorType.name(), "=", values);
}

} // namespace kiln::cli
