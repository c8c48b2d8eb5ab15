#include "hedgerow/boost/shard.h"

#include <algorithm>
#include <array>
#include <utility>

namespace hedgerow {
namespace {

constexpr size_t block_rows = 1024;

}  // namespace

Shard::Shard(const Format& format, Range positions, std::byte* memory, const ListedValues& listed)
    : format_(format),
      positions_(positions),
      bins_{reinterpret_cast<uint64_t*>(memory), WordPlanes::stride_for(positions.size())},
      states_(reinterpret_cast<std::byte*>(bins_.word(format.words))),
      weights_(format.weighted ? reinterpret_cast<float*>(states(bins_.stride)) : nullptr),
      listed_(&listed) {}

// The rows of one block that are on the wrong side and not yet exchanged.
struct Shard::Strays {
  size_t base = 0;
  size_t next = 0;
  size_t end = 0;
  std::array<uint32_t, block_rows + kernels::route_padding> offsets;

  size_t size() const { return end - next; }
};

void Shard::exchange(Strays& left, Strays& right) const {
  const size_t count = std::min(left.size(), right.size());
  const uint32_t* from = &left.offsets[std::exchange(left.next, left.next + count)];
  const uint32_t* to = &right.offsets[std::exchange(right.next, right.next + count)];
  const auto swap_all = [&](auto* values) {
    auto* const a = values + left.base;
    auto* const b = values + right.base;
    for (size_t i = 0; i < count; ++i) std::swap(a[from[i]], b[to[i]]);
  };
  for (size_t w = 0; w < format_.words; ++w) swap_all(bins_.word(w));
  if (format_.state_size == sizeof(uint32_t)) {
    swap_all(reinterpret_cast<uint32_t*>(states_));
  } else if (format_.state_size == sizeof(uint64_t)) {
    swap_all(reinterpret_cast<uint64_t*>(states_));
  }
  if (weights_ != nullptr) swap_all(weights_);
}

// Hoare's partition, a block at a time. Only rows on the wrong side move, so a split that peels
// off a few rows costs little more than reading one word of each.
size_t Shard::partition(Range range, const kernels::Route& route) const {
  const uint64_t* words = bins_.word(route.field.word);
  const auto scan = [&](Strays& strays, Range block, bool on_left) {
    const ptrdiff_t ahead = (on_left ? 1 : -1) * static_cast<ptrdiff_t>(block_rows);
    const std::byte* coming =
        states(block.begin) + ahead * static_cast<ptrdiff_t>(format_.state_size);
    for (size_t byte = 0; byte < block.size() * format_.state_size; byte += 64)
      __builtin_prefetch(coming + byte, 1);
    strays.base = block.begin;
    strays.next = 0;
    strays.end = kernels::find_rows(words + block.begin, block.size(), route, !on_left, ahead,
                                    strays.offsets.data());
  };
  Strays left;
  Strays right;
  while (range.size() > 0) {
    const size_t step = std::min(block_rows, range.size());
    if (left.size() == 0) {
      scan(left, {range.begin, range.begin + step}, true);
      range.begin += step;
    } else {
      scan(right, {range.end - step, range.end}, false);
      range.end -= step;
    }
    exchange(left, right);
  }
  // Any strays that remain are in one block, which the boundary cuts in two.
  const size_t boundary = range.begin - left.size() + right.size();
  if (left.size() > 0) {
    scan(right, {boundary, range.begin}, false);
  } else if (right.size() > 0) {
    scan(left, {range.begin, boundary}, true);
    right.next = right.end - left.size();
  }
  exchange(left, right);
  return boundary;
}

size_t Shard::partition(Range range, const Cut& cut) const {
  if (!cut.is_listed || range.size() == 0) return partition(range, cut.route);
  kernels::Route by_id{format_.id};
  by_id.start_set(cut.zero_goes_left);
  for (const uint32_t bin : cut.other_bins) {
    for (const uint32_t row :
         Range{listed_->bin_starts[bin], listed_->bin_starts[bin + 1]}.of(listed_->rows))
      by_id.flip(row);
  }
  return partition(range, by_id);
}

}  // namespace hedgerow
