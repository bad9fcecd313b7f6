#include "compiler/base/Constants.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringExtras.h"

#include <cstring>

using namespace mlir;

namespace kiln {
namespace {

constexpr size_t kBlock = 64;
using Characters = uint8_t __attribute__((vector_size(kBlock)));
using DigitPairs = uint16_t __attribute__((vector_size(kBlock)));
using Decoded = uint8_t __attribute__((vector_size(kBlock / 2)));

/// The hardware's own prefetcher stops at each page's end.
constexpr size_t kPrefetchDistance = 4096;

/// Reads a block of `text`. The value of each hex digit is below 16, and that
/// of any other character is not.
[[gnu::always_inline]] inline void readNibbles(const char *text,
                                               Characters &nibbles) {
  Characters block, none = {};
  std::memcpy(&block, text, sizeof block);
  __builtin_prefetch(text + kPrefetchDistance);
  // With '9' at 255, what follows it wraps around and stays above 15 at the
  // end.
  Characters decimal =
      __builtin_elementwise_sub_sat(block + uint8_t(255 - '9'), none + 6) + 16;
  Characters letter =
      __builtin_elementwise_add_sat((block | 0x20) - 'a', none + 10);
  nibbles = __builtin_elementwise_min(decimal, letter);
}

/// Returns whether all that it read were hex digits.
#ifdef __x86_64__
[[gnu::target_clones("arch=x86-64-v4", "avx2", "default")]]
#endif
bool decodeHex(const char *digits, std::span<std::byte> into) {
  Characters nibbles, seen = {};
  size_t done = 0;
  for (; done + sizeof(Decoded) <= into.size(); done += sizeof(Decoded)) {
    readNibbles(digits + 2 * done, nibbles);
    seen |= nibbles;
    auto bytes =
        __builtin_convertvector((DigitPairs(nibbles) * 0x1001) >> 8, Decoded);
    std::memcpy(&into[done], &bytes, sizeof bytes);
  }
  bool isValid = __builtin_reduce_or(seen) < 16;
  for (; done < into.size(); ++done) {
    uint8_t byte = 0;
    isValid &= llvm::tryGetHexFromNibbles(digits[2 * done],
                                          digits[2 * done + 1], byte);
    into[done] = std::byte(byte);
  }
  return isValid;
}

void repeat(std::string_view element, uint64_t offset,
            std::span<std::byte> into) {
  size_t done = std::min(element.size(), into.size());
  for (size_t i = 0; i < done; ++i)
    into[i] = std::byte(element[(offset + i) % element.size()]);
  for (; done < into.size(); done *= 2)
    std::memcpy(&into[done], into.data(), std::min(done, into.size() - done));
}

} // namespace

size_t countHexDigits(std::string_view text) {
  size_t count = 0;
  for (Characters nibbles; count + kBlock <= text.size(); count += kBlock) {
    readNibbles(&text[count], nibbles);
    if (__builtin_reduce_or(nibbles) >= 16)
      break;
  }
  while (count < text.size() && llvm::isHexDigit(text[count]))
    ++count;
  return count;
}

uint64_t constantElementBytes(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return 2 * constantElementBytes(complex.getElementType());
  return type.isIndex() ? 8 : llvm::divideCeil(type.getIntOrFloatBitWidth(), 8);
}

ConstantBytes ConstantBytes::make(Encoding encoding, const char *data,
                                  uint64_t size) {
  ConstantBytes bytes;
  bytes.encoding = encoding;
  bytes.data = data;
  bytes.byteCount = size;
  return bytes;
}

ConstantBytes ConstantBytes::raw(std::string_view bytes) {
  return make(Encoding::Raw, bytes.data(), bytes.size());
}

ConstantBytes ConstantBytes::hex(const Source &source, uint64_t start,
                                 uint64_t size,
                                 std::atomic<bool> &sawBadDigit) {
  ConstantBytes bytes = make(Encoding::Hex, nullptr, size);
  bytes.source = &source;
  bytes.start = start;
  bytes.sawBadDigit = &sawBadDigit;
  return bytes;
}

ConstantBytes ConstantBytes::bits(const char *packed, uint64_t count) {
  return make(Encoding::Bits, packed, count);
}

ConstantBytes ConstantBytes::splat(std::string_view element, uint64_t count) {
  ConstantBytes bytes =
      make(Encoding::Splat, element.data(), element.size() * count);
  bytes.period = element.size();
  return bytes;
}

ConstantBytes ConstantBytes::elided(uint64_t size) {
  return make(Encoding::Elided, nullptr, size);
}

void ConstantBytes::readHex(uint64_t offset, std::span<std::byte> into) const {
  char buffer[Source::kViewBytes];
  for (size_t done = 0, count; done < into.size(); done += count) {
    count = std::min(sizeof buffer / 2, into.size() - done);
    std::string_view digits =
        source->view(start + 2 * (offset + done), {buffer, 2 * count});
    if (!decodeHex(digits.data(), into.subspan(done, count)))
      *sawBadDigit = true;
  }
}

void ConstantBytes::read(uint64_t offset, std::span<std::byte> into) const {
  assert(offset + into.size() <= byteCount && "read past a constant's end");
  if (into.empty())
    return;
  switch (encoding) {
  case Encoding::Raw:
    std::memcpy(into.data(), data + offset, into.size());
    break;
  case Encoding::Hex:
    readHex(offset, into);
    break;
  case Encoding::Bits:
    for (std::byte &element : into) {
      element = std::byte((data[offset / 8] >> (offset % 8)) & 1);
      ++offset;
    }
    break;
  case Encoding::Splat:
    repeat({data, period}, offset, into);
    break;
  case Encoding::Elided:
    std::memset(into.data(), 0, into.size());
    break;
  }
}

ConstantBytes Constants::bytesOf(ElementsAttr attribute) const {
  uint64_t count = attribute.getNumElements();
  Type element = attribute.getElementType();
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(attribute))
    return findResource(resource.getRawHandle().getKey())
        .value_or(ConstantBytes::elided(count * constantElementBytes(element)));

  auto dense = cast<DenseElementsAttr>(attribute);
  std::string_view data(dense.getRawData().data(), dense.getRawData().size());
  if (!element.isInteger(1))
    return dense.isSplat() ? ConstantBytes::splat(data, count)
                           : ConstantBytes::raw(data);
  if (dense.isSplat())
    return ConstantBytes::splat({data[0] ? "\1" : "\0", 1}, count);
  return ConstantBytes::bits(data.data(), count);
}

void Constants::addResource(StringRef name, ConstantBytes bytes) {
  resources.insert_or_assign(name, bytes);
}

std::optional<ConstantBytes> Constants::findResource(StringRef name) const {
  auto found = resources.find(name);
  if (found == resources.end())
    return std::nullopt;
  return found->second;
}

} // namespace kiln
