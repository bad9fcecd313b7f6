#include "compiler/fold/Access.h"

#include <cstring>
#include <numeric>

namespace kiln::fold {
namespace {

/// The longest length that cuts `offsets` into runs that rise by `step`.
size_t runLength(ArrayRef<int64_t> offsets, int64_t step) {
  size_t length = offsets.size();
  for (size_t i = 1; i < offsets.size() && length > 1; ++i)
    if (offsets[i] - offsets[i - 1] != step)
      length = std::gcd(length, i);
  return length;
}

size_t transposedRowLength(ArrayRef<int64_t> starts, int64_t runBytes) {
  size_t row = llvm::find(starts, starts[0] + runBytes) - starts.begin();
  if (row % 4 || starts.size() % (4 * row))
    return 0;
  for (size_t group = 0; group < starts.size(); group += 4 * row)
    for (size_t i = group; i < group + 3 * row; ++i)
      if (starts[i + row] - starts[i] != runBytes)
        return 0;
  return row;
}

bool isWord(size_t bytes) { return bytes <= 8 && llvm::isPowerOf2_64(bytes); }

/// Calls `use` with a function that copies `bytes` bytes, and a short run
/// without a call.
template <typename Use> void withCopy(size_t bytes, Use use) {
  if (isWord(bytes))
    return withWord(bytes, [&](auto word) {
      use([](std::byte *to, const std::byte *from) {
        std::memcpy(to, from, sizeof word);
      });
    });
  if (bytes % 16 || bytes > 256)
    return use([bytes](std::byte *to, const std::byte *from) {
      std::memcpy(to, from, bytes);
    });
  use([bytes](std::byte *to, const std::byte *from) {
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < bytes; i += 16)
      __builtin_memcpy_inline(to + i, from + i, 16);
  });
}

/// Reads four words at each of four starts, into the columns of four rows.
template <typename Word>
void transposeFour(const std::byte *from, const int64_t *starts, std::byte *to,
                   size_t row) {
  using Four [[gnu::vector_size(4 * sizeof(Word))]] = Word;
  Four in[4];
#pragma unroll
  for (int i = 0; i < 4; ++i)
    std::memcpy(&in[i], from + starts[i], sizeof(Four));
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    Four out = {in[0][i], in[1][i], in[2][i], in[3][i]};
    std::memcpy(to + i * row * sizeof(Word), &out, sizeof out);
  }
}

} // namespace

void Access::study() {
  auto [low, high] = std::ranges::minmax(offsets);
  range = {low, high};
  // No memory is larger, so such offsets are never all inside it.
  if (!range.within(-(1LL << 56), 1LL << 56)) {
    range = {};
    return;
  }
  size_t rising = runLength(offsets, 1), level = runLength(offsets, 0);
  size_t run = std::max(rising, level);
  runRepeats = level > rising;
  runBytes = run * width;
  starts.resize(offsets.size() / run);
  for (size_t i = 0; i < starts.size(); ++i)
    starts[i] = offsets[i * run] * width;
  row = isWord(runBytes) && !runRepeats ? transposedRowLength(starts, runBytes)
                                        : 0;
}

bool Access::isInside(int64_t base, size_t bytes) const {
  return range.isBounded() && Range{base, base}.isBounded() &&
         Range{base + range.low, base + range.high}.within(0,
                                                           bytes / width - 1);
}

void Access::gather(const std::byte *from, std::byte *to) const {
  ArrayRef<int64_t> starts = this->starts;
  if (row)
    return withWord(runBytes, [=, row = row]<typename Word>(Word) {
      for (size_t column = 0; column < row; column += 4)
        for (size_t i = column; i < starts.size(); i += 4 * row)
          transposeFour<Word>(from, &starts[i], to + i * sizeof(Word), row);
    });
  if (runRepeats)
    return withWord(width, [&]<typename Word>(Word word) {
      auto *next = reinterpret_cast<Word *>(to);
      for (size_t run = runBytes / sizeof word; int64_t start : starts) {
        std::memcpy(&word, from + start, sizeof word);
        next = std::fill_n(next, run, word);
      }
    });
  withCopy(runBytes, [=, step = runBytes](auto copy) {
#pragma unroll 4
    for (size_t i = 0; i < starts.size(); ++i)
      copy(to + i * step, from + starts[i]);
  });
}

void Access::load(std::span<const std::byte> memory, int64_t base,
                  Lanes lanes) const {
  if (isInside(base, memory.size())) {
    gather(memory.data() + base * width, lanes.data);
  } else {
    std::memset(lanes.data, 0, size() * width);
    withCopy(width, [&, count = memory.size() / width](auto copy) {
      for (size_t i = 0; i < size(); ++i)
        if (uint64_t at = uint64_t(base) + offsets[i]; at < count)
          copy(lanes.data + i * width, &memory[at * width]);
    });
  }
  if (lanes.isUniform())
    lanes.fill(lanes.get(0));
  else if (lanes.type == Scalar::I1)
    for (std::byte &lane : std::span(lanes.data, lanes.count))
      lane &= std::byte(1);
}

void Access::store(std::span<std::byte> memory, int64_t base,
                   Lanes lanes) const {
  if (!runRepeats && isInside(base, memory.size()))
    return withCopy(runBytes, [&](auto copy) {
      std::byte *to = memory.data() + base * width, *from = lanes.data;
      for (size_t step = runBytes; int64_t start : starts)
        copy(to + start, std::exchange(from, from + step));
    });
  for (size_t i = 0; i < size(); ++i)
    if (uint64_t at = uint64_t(base) + offsets[i]; at < memory.size() / width)
      std::memcpy(&memory[at * width], lanes.data + i * width, width);
}

} // namespace kiln::fold
