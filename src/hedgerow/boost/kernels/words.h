// How a row's bins are held: as bit fields of 64-bit words.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hedgerow {

// Some bits of one of a row's words.
struct BitSpan {
  uint32_t word = 0;
  uint32_t shift = 0;
  uint32_t bits = 0;

  uint64_t mask() const { return (uint64_t{1} << bits) - 1; }
  uint32_t of(uint64_t value) const { return static_cast<uint32_t>(value >> shift & mask()); }
};

// Rows, word by word: word w of row r is at data[w * stride + r].
struct WordPlanes {
  uint64_t* data = nullptr;
  size_t stride = 0;

  uint64_t* word(size_t index) const { return data + index * stride; }
  WordPlanes from(size_t row) const { return {data + row, stride}; }

  // A stride for `rows` that keeps the words of a row out of each other's cache sets.
  static size_t stride_for(size_t rows) { return ((rows + 7) / 8 | 1) * 8; }
};

}  // namespace hedgerow
