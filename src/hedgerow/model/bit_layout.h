#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hedgerow/model/feature.h"

namespace hedgerow {

// Some bits of one of a row's 64-bit words.
struct BitField {
  uint32_t word = 0;
  uint32_t shift = 0;
  uint32_t bits = 0;

  uint64_t mask() const { return (uint64_t{1} << bits) - 1; }
};

// Packs a row's bins into as few words as it can: training is bound by memory traffic.
struct BitLayout {
  // Neighbouring narrow fields, which a histogram can count as if they were one.
  struct Group {
    BitField field;
    std::vector<uint32_t> features;
  };

  explicit BitLayout(std::span<const Feature> features);

  uint32_t words = 0;
  std::vector<BitField> fields;  // by feature
  std::vector<Group> groups;     // in order of word
};

// Rows in that layout, word by word: word w of row r is at data[w * stride + r].
struct PackedView {
  uint64_t* data = nullptr;
  size_t stride = 0;

  uint64_t* word(size_t index) const { return data + index * stride; }
  PackedView from(size_t row) const { return {data + row, stride}; }

  // A stride for `rows` that keeps the words of a row out of each other's cache sets.
  static size_t stride_for(size_t rows) { return ((rows + 7) / 8 | 1) * 8; }
};

}  // namespace hedgerow
