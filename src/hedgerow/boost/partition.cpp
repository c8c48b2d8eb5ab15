#include "hedgerow/boost/partition.h"

#include <algorithm>
#include <utility>

namespace hedgerow {

namespace {

// A few at a time, since consecutive stores to one cache line cost less than stores that alternate.
template <class T>
void swap_at(T* a, const uint32_t* in_a, T* b, const uint32_t* in_b, size_t count) {
  size_t i = 0;
  for (; i + 4 <= count; i += 4) {
    const std::array at_a = {a + in_a[i], a + in_a[i + 1], a + in_a[i + 2], a + in_a[i + 3]};
    const std::array at_b = {b + in_b[i], b + in_b[i + 1], b + in_b[i + 2], b + in_b[i + 3]};
    const std::array of_a = {*at_a[0], *at_a[1], *at_a[2], *at_a[3]};
    const std::array of_b = {*at_b[0], *at_b[1], *at_b[2], *at_b[3]};
    for (size_t k = 0; k < 4; ++k) *at_a[k] = of_b[k];
    for (size_t k = 0; k < 4; ++k) *at_b[k] = of_a[k];
  }
  for (; i < count; ++i) std::swap(a[in_a[i]], b[in_b[i]]);
}

}  // namespace

Partition::Partition(const Shard& shard, Range rows, const Cut& cut)
    : shard_(shard),
      by_id_{shard.format().id},
      route_(cut.is_listed ? by_id_ : cut.route),
      rows_(rows),
      unscanned_(rows),
      unclaimed_(rows) {
  if (!cut.is_listed || rows.size() == 0) return;
  const ListedValues& listed = shard.listed();
  by_id_.start_set(cut.zero_goes_left);
  for (const uint32_t bin : cut.other_bins) {
    for (const uint32_t row :
         Range{listed.bin_starts[bin], listed.bin_starts[bin + 1]}.of(listed.rows))
      by_id_.flip(row);
  }
}

void Partition::scan(Strays& strays, Range block, bool on_left) {
  strays.block = block;
  strays.next = 0;
  strays.end = kernels::find_rows(
      shard_.bins().word(route_.field.word) + block.begin, block.size(), route_, !on_left,
      (on_left ? 1 : -1) * static_cast<ptrdiff_t>(block_rows), strays.offsets.data());
  // They are fetched while the other side is scanned, and while their words are exchanged.
  if (strays.end * 16 > block.size()) {
    const std::byte* end = shard_.states(block.end);
    for (const std::byte* line = shard_.states(block.begin); line < end; line += 64)
      __builtin_prefetch(line, 1);
  } else {
    for (size_t i = 0; i < strays.end; ++i)
      __builtin_prefetch(shard_.states(block.begin + strays.offsets[i]), 1);
  }
}

void Partition::exchange() {
  const size_t count = std::min(left_.size(), right_.size());
  if (count == 0) return;
  moved_ += 2 * count;
  const uint32_t* from = &left_.offsets[std::exchange(left_.next, left_.next + count)];
  const uint32_t* to = &right_.offsets[std::exchange(right_.next, right_.next + count)];
  shard_.for_each_plane([&](auto* values) {
    swap_at(values + left_.block.begin, from, values + right_.block.begin, to, count);
  });
}

void Partition::step() {
  Range& rest = unscanned_;
  if (const size_t size = std::min(block_rows, rest.size()); size == 0) {
    // Any strays that remain are in one block, which the boundary cuts in two.
    const size_t boundary = rest.begin - left_.size() + right_.size();
    if (left_.size() > 0) {
      scan(right_, {boundary, rest.begin}, false);
    } else if (right_.size() > 0) {
      scan(left_, {rest.begin, boundary}, true);
      right_.next = right_.end - left_.size();
    }
    rest = {boundary, boundary};
    is_finished_ = true;
  } else if (left_.size() == 0) {
    scan(left_, {rest.begin, rest.begin + size}, true);
    rest.begin += size;
  } else {
    scan(right_, {rest.end - size, rest.end}, false);
    rest.end -= size;
  }
  exchange();
}

size_t Partition::finish() {
  while (!is_finished_) step();
  return unscanned_.begin;
}

Range Partition::settle(bool on_left, size_t count, kernels::Lookahead& coming) {
  const auto settled = [&]() -> Range {
    if (on_left)
      return {unclaimed_.begin,
              is_finished_ || left_.size() == 0 ? unscanned_.begin : left_.block.begin};
    return {is_finished_ || right_.size() == 0 ? unscanned_.end : right_.block.end, unclaimed_.end};
  };
  const Range before = unscanned_;
  while (!is_finished_ && settled().size() < count) step();
  const Range rows = settled();
  (on_left ? unclaimed_.begin : unclaimed_.end) = on_left ? rows.end : rows.begin;

  coming.clear();
  constexpr size_t most_bytes = size_t{1} << 18;  // on each side, of the L2 cache
  if (is_finished_ || shard_.format().row_bytes() * block_rows > most_bytes) return rows;
  const size_t most = std::min(most_bytes / shard_.format().row_bytes(), unscanned_.size() / 2);
  const size_t on_the_left = std::min(unscanned_.begin - before.begin + block_rows / 2, most);
  const size_t on_the_right = std::min(before.end - unscanned_.end + block_rows / 2, most);
  const auto add = [&](const auto* values) {
    coming.add(values + unscanned_.begin, on_the_left * sizeof(*values));
    coming.add(values + unscanned_.end - on_the_right, on_the_right * sizeof(*values));
  };
  if (moves_most_lines()) {
    shard_.for_each_plane(add);
  } else {
    add(shard_.bins().word(route_.field.word));
  }
  return rows;
}

}  // namespace hedgerow
