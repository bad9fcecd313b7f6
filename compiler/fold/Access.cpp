#include "compiler/fold/Access.h"

#include <cstring>
#include <numeric>

namespace kiln::fold {
namespace {

/// Shorter runs are moved an element at a time.
constexpr size_t kShortestRun = 4;

/// The longest length that cuts `offsets` into runs that rise by `step`.
size_t runLength(ArrayRef<int64_t> offsets, uint64_t step) {
  size_t length = offsets.size();
  for (size_t i = 1; i < offsets.size() && length >= kShortestRun; ++i)
    if (uint64_t(offsets[i]) - offsets[i - 1] != step)
      length = std::gcd(length, i);
  return length < kShortestRun ? 1 : length;
}

size_t transposedRowLength(ArrayRef<int64_t> offsets) {
  size_t row = llvm::find(offsets, offsets[0] + uint64_t(1)) - offsets.begin();
  if (row % 4 || offsets.size() % (4 * row))
    return 0;
  for (size_t group = 0; group < offsets.size(); group += 4 * row)
    for (size_t i = group; i < group + 3 * row; ++i)
      if (uint64_t(offsets[i + row]) - offsets[i] != 1)
        return 0;
  return row;
}

/// For runs too short to be worth a call.
void copyRun(void *to, const void *from, size_t bytes) {
  if (bytes % 16 || bytes > 256) {
    std::memcpy(to, from, bytes);
    return;
  }
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < bytes; i += 16)
    __builtin_memcpy_inline(static_cast<char *>(to) + i,
                            static_cast<const char *>(from) + i, 16);
}

/// Reads four elements at each of four offsets, into the columns of four rows.
template <typename Word>
void transposeFour(const std::byte *from, const int64_t *offsets, Word *to,
                   size_t row) {
  using Four [[gnu::vector_size(4 * sizeof(Word))]] = Word;
  Four in[4];
#pragma unroll
  for (int i = 0; i < 4; ++i)
    std::memcpy(&in[i], from + offsets[i] * int64_t(sizeof(Word)),
                sizeof(Four));
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    Four out = {in[0][i], in[1][i], in[2][i], in[3][i]};
    std::memcpy(to + i * row, &out, sizeof out);
  }
}

} // namespace

void Access::study() {
  auto [low, high] = std::ranges::minmax(offsets);
  range = {low, high};
  size_t rising = runLength(offsets, 1), level = runLength(offsets, 0);
  run = std::max(rising, level);
  runRepeats = level > rising;
  row = run > 1 ? 0 : transposedRowLength(offsets);
}

bool Access::isInside(int64_t base, size_t size) const {
  return range.isBounded() && Range{base, base}.isBounded() &&
         Range{base + range.low, base + range.high}.within(0, size - 1);
}

template <typename Word>
void Access::gather(const std::byte *from, Word *to) const {
  const int64_t *at = offsets.data();
  const size_t count = offsets.size(), run = this->run, row = this->row;
  auto address = [&](size_t i) { return from + at[i] * int64_t(sizeof(Word)); };
  if (row) {
    for (size_t column = 0; column < row; column += 4)
      for (size_t i = column; i < count; i += 4 * row)
        transposeFour(from, at + i, to + i, row);
  } else if (run == 1) {
#pragma unroll 4
    for (size_t i = 0; i < count; ++i)
      std::memcpy(to + i, address(i), sizeof(Word));
  } else if (runRepeats) {
    for (size_t i = 0; i < count; i += run) {
      Word word;
      std::memcpy(&word, address(i), sizeof word);
      std::fill_n(to + i, run, word);
    }
  } else {
    for (size_t i = 0; i < count; i += run)
      copyRun(to + i, address(i), run * sizeof(Word));
  }
}

void Access::load(std::span<const std::byte> memory, int64_t base,
                  Lanes lanes) const {
  withWord(lanes.type, [&]<typename Word>(Word) {
    size_t size = memory.size() / sizeof(Word);
    Word *to = lanes.as<Word>();
    if (isInside(base, size))
      return gather(memory.data() + base * int64_t(sizeof(Word)), to);
    for (size_t i = 0; i < offsets.size(); ++i) {
      to[i] = 0;
      if (uint64_t at = uint64_t(base) + offsets[i]; at < size)
        std::memcpy(to + i, &memory[at * sizeof(Word)], sizeof(Word));
    }
  });
  if (lanes.isUniform())
    lanes.fill(lanes.get(0));
  else if (lanes.type == Scalar::I1)
    for (std::byte &lane : std::span(lanes.data, lanes.count))
      lane &= std::byte(1);
}

void Access::store(std::span<std::byte> memory, int64_t base,
                   Lanes lanes) const {
  withWord(lanes.type, [&]<typename Word>(Word) {
    size_t size = memory.size() / sizeof(Word);
    const Word *from = lanes.as<Word>();
    if (run > 1 && !runRepeats && isInside(base, size)) {
      for (size_t i = 0; i < offsets.size(); i += run)
        copyRun(&memory[(base + offsets[i]) * sizeof(Word)], from + i,
                run * sizeof(Word));
      return;
    }
    for (int64_t offset : offsets) {
      if (uint64_t at = uint64_t(base) + offset; at < size)
        std::memcpy(&memory[at * sizeof(Word)], from, sizeof(Word));
      ++from;
    }
  });
}

} // namespace kiln::fold
