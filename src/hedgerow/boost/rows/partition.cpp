#include "hedgerow/boost/rows/partition.h"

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
  const ptrdiff_t ahead = (on_left ? 2 : -2) * static_cast<ptrdiff_t>(block_rows);
  strays.block = block;
  strays.next = 0;
  strays.end = kernels::find_rows(shard_.bins().word(route_.field.word) + block.begin, block.size(),
                                  route_, !on_left, ahead, strays.offsets.data());
  if (strays.end > few_strays) {
    const std::byte* next =
        shard_.states(block.begin) + ahead * static_cast<ptrdiff_t>(shard_.format().state_size);
    for (size_t byte = 0; byte < block.size() * shard_.format().state_size; byte += 64)
      __builtin_prefetch(next + byte, 1);
  } else if (shard_.format().words <= 8) {
    const void* scanned = shard_.bins().word(route_.field.word);
    shard_.for_each_plane([&](const auto* values) {
      for (size_t i = 0; values != scanned && i < strays.end; ++i)
        __builtin_prefetch(values + block.begin + strays.offsets[i], 1);
      asm volatile("");  // g++ drops a function that only prefetches
    });
  }
}

void Partition::exchange() {
  const size_t count = std::min(left_.size(), right_.size());
  if (count == 0) return;
  moved_ += 2 * count;
  const uint32_t* from = &left_.offsets[std::exchange(left_.next, left_.next + count)];
  const uint32_t* to = &right_.offsets[std::exchange(right_.next, right_.next + count)];
  if (count > few_strays) {
    shard_.for_each_plane([&](auto* values) {
      swap_at(values + left_.block.begin, from, values + right_.block.begin, to, count);
    });
    return;
  }
  const auto wait = [&](const uint32_t* offsets, uint32_t first, uint32_t* rows) {
    for (size_t i = 0; i < count; ++i) rows[i] = first + offsets[i];
  };
  wait(from, left_.block.begin, &waiting_rows_[0][waiting_]);
  wait(to, right_.block.begin, &waiting_rows_[1][waiting_]);
  waiting_ += count;
  if (waiting_ > 2 * few_strays) swap_waiting(waiting_ - few_strays);
}

void Partition::swap_waiting(size_t count) {
  if (count == 0) return;
  shard_.for_each_plane([&](auto* values) {
    swap_at(values, waiting_rows_[0].data(), values, waiting_rows_[1].data(), count);
  });
  waiting_ -= count;
  for (auto& rows : waiting_rows_) std::copy_n(rows.begin() + count, waiting_, rows.begin());
}

void Partition::step() {
  Range& rest = unscanned_;
  if (const size_t size = std::min(block_rows, rest.size()); size == 0) {
    // Any strays that remain are in one block, which the boundary cuts in two.
    swap_waiting(waiting_);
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
  swap_waiting(waiting_);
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
  swap_waiting(waiting_);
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
