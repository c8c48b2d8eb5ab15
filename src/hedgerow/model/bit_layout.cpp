#include "hedgerow/model/bit_layout.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace hedgerow {
namespace {

constexpr uint32_t widest_group = 10;  // 8 KB of packed sums, so that a few fit the L1 cache

}  // namespace

BitLayout::BitLayout(std::span<const Feature> features) : fields(features.size()) {
  for (size_t f = 0; f < features.size(); ++f)
    fields[f].bits = std::bit_width(features[f].bins() - 1);
  std::vector<uint32_t> narrowest_first(features.size());
  std::iota(narrowest_first.begin(), narrowest_first.end(), 0);
  std::ranges::stable_sort(narrowest_first, {}, [&](uint32_t f) { return fields[f].bits; });

  uint32_t used = 64;
  for (const uint32_t f : narrowest_first) {
    BitField& field = fields[f];
    const bool new_word = used + std::max(field.bits, 1U) > 64;
    if (new_word) {
      ++words;
      used = 0;
    }
    field.word = words - 1;
    field.shift = used;
    used += field.bits;
    if (new_word || groups.back().field.bits + field.bits > widest_group) {
      groups.push_back({{field.word, field.shift, 0}, {}});
    }
    groups.back().field.bits += field.bits;
    groups.back().features.push_back(f);
  }
}

}  // namespace hedgerow
