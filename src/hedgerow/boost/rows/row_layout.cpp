#include "hedgerow/boost/rows/row_layout.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace hedgerow {
namespace {

constexpr uint32_t widest_group = 10;  // 8 KB of packed sums, so that a few fit the L1 cache
constexpr size_t largest_bundle = size_t{1} << 16;

// For each sparse feature: the first of the features before it with none of which it shares a row.
std::vector<size_t> clear_since(const HistogramLayout& histogram, const Table& table,
                                Context& context) {
  const size_t features = histogram.places.size();
  std::vector by_thread(context.threads(), std::vector<size_t>(features));
  context.parallel_for(table.batches.size(), [&](size_t b) {
    std::vector<size_t>& since = by_thread[context.worker()];
    std::vector<uint32_t> after_last(table.batches[b].rows);
    for (size_t f = 0; f < features; ++f) {
      if (!histogram.places[f].is_sparse()) continue;
      const Column& column = table.batches[b].columns[f];
      size_t clear = column.sparse ? since[f] : f;
      for (const uint32_t row : column.positions)
        clear = std::max<size_t>(clear, std::exchange(after_last[row], f + 1));
      since[f] = clear;
      if (!column.sparse) std::ranges::fill(after_last, f + 1);
    }
  });
  for (const std::vector<size_t>& since : std::span(by_thread).subspan(1))
    std::ranges::transform(since, by_thread[0], by_thread[0].begin(), std::ranges::max);
  return std::move(by_thread[0]);
}

uint64_t stored_values(const Table& table, Range features) {
  uint64_t stored = 0;
  for (const Batch& batch : table.batches) {
    for (const Column& column : features.of(batch.columns))
      stored += column.sparse ? column.positions.size() : column.rows;
  }
  return stored;
}

std::vector<RowLayout::Slot> choose_slots(const HistogramLayout& histogram, const Table& table,
                                          Context& context) {
  const auto& places = histogram.places;
  const bool has_sparse = std::ranges::any_of(places, &HistogramLayout::Place::is_sparse);
  const std::vector<size_t> since =
      has_sparse ? clear_since(histogram, table, context) : std::vector<size_t>();
  const uint64_t rows = table.rows();
  std::vector<RowLayout::Slot> slots;
  for (size_t first = 0, end = 1; first < places.size(); first = end++) {
    const auto values_through = [&](size_t last) {
      return places[last].first + places[last].bins - places[first].first;
    };
    if (places[first].is_sparse()) {
      while (end < places.size() && places[end].is_sparse() && since[end] <= first &&
             values_through(end) <= largest_bundle)
        ++end;
      if (10 * stored_values(table, {first, end}) < rows) continue;
    }
    slots.push_back({{first, end}, static_cast<uint32_t>(values_through(end - 1))});
  }
  return slots;
}

}  // namespace

RowLayout::RowLayout(const HistogramLayout& bins, const Table& table, bool needs_ids,
                     bool is_sampled, Context& context)
    : histogram(bins),
      slots(choose_slots(bins, table, context)),
      slot_of(bins.places.size(), listed) {
  std::ranges::stable_sort(slots, {},
                           [](const Slot& slot) { return std::bit_width(slot.values - 1); });
  uint32_t used = 64;
  const auto place = [&](uint32_t bits) {
    if (used + std::max(bits, 1U) > 64) {
      ++words;
      used = 0;
    }
    return BitSpan{words - 1, std::exchange(used, used + bits), bits};
  };
  for (uint32_t s = 0; s < slots.size(); ++s) {
    const BitSpan field = slots[s].field = place(std::bit_width(slots[s].values - 1));
    if (groups.empty() || groups.back().field.word != field.word ||
        groups.back().field.bits + field.bits > widest_group)
      groups.push_back({{field.word, field.shift, 0}, {}});
    groups.back().field.bits += field.bits;
    groups.back().slots.push_back(s);
    std::fill_n(&slot_of[slots[s].features.begin], slots[s].features.size(), s);
  }
  for (uint32_t f = 0; f < slot_of.size(); ++f) {
    if (slot_of[f] != listed) continue;
    listed_features.push_back(f);
    row_cost += static_cast<double>(stored_values(table, {f, f + 1}));
  }
  row_cost =
      4 * row_cost / static_cast<double>(table.rows() + 1) + static_cast<double>(slots.size());
  if (!needs_ids && !is_sampled && listed_features.empty()) return;
  const BitSpan both = place(id_bits + 1);
  id = {both.word, both.shift, id_bits};
  sampled = {both.word, both.shift + id_bits, 1};
}

}  // namespace hedgerow
