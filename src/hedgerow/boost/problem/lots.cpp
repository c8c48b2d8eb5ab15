#include "hedgerow/boost/problem/lots.h"

#include <algorithm>
#include <utility>

#include "hedgerow/collective/scatter.h"
#include "hedgerow/core/sort.h"
#include "hedgerow/data/row_hash.h"

namespace hedgerow {
namespace {

constexpr uint64_t most_copies = 16;
constexpr uint64_t position_mask = (uint64_t{1} << 40) - 1;

// Identical rows, on one rank.
struct Twins {
  uint64_t features = 0;  // a hash
  uint64_t outcome = 0;   // likewise, of the other columns
  uint64_t count = 0;
  uint64_t on_earlier_ranks = 0;
  uint64_t on_all_ranks = 0;
};

// Calls visit(run) for each run of items that `same` says belong together.
template <class Item, class Same, class Visit>
void for_each_run_of(std::span<Item> items, Same same, Visit visit) {
  while (!items.empty()) {
    const auto run = items.first(
        std::ranges::find_if_not(items, [&](const Item& item) { return same(items[0], item); }) -
        items.begin());
    visit(run);
    items = items.subspan(run.size());
  }
}

// Completes the counts of the sets that each rank sent to this one. Returns whether twins come by
// chance, to judge by all ranks'.
bool count_twins(std::vector<std::vector<Twins>>& by_rank, Collective& collective) {
  std::vector<Twins*> all;
  for (std::vector<Twins>& sent : by_rank) {
    const auto middle = std::ssize(all);
    for (Twins& twins : sent) all.push_back(&twins);
    std::ranges::inplace_merge(all, all.begin() + middle, {}, [](const Twins* twins) {
      return std::pair(twins->features, twins->outcome);
    });
  }
  int64_t often_mixed = 0;  // positive if one in 20 of the repeated features has several outcomes
  int64_t some_single = 0;  // positive if one in 50 of the distinct rows has no twin
  for_each_run_of(
      std::span(all), [](Twins* a, Twins* b) { return a->features == b->features; },
      [&](std::span<Twins*> alike) {
        often_mixed -= alike.size() > 1 || alike[0]->count > 1 ? 1 : 0;
        often_mixed += alike.front()->outcome != alike.back()->outcome ? 20 : 0;
        for_each_run_of(
            alike, [](Twins* a, Twins* b) { return a->outcome == b->outcome; },
            [&](std::span<Twins*> same) {
              uint64_t total = 0;
              for (Twins* twins : same)
                twins->on_earlier_ranks = std::exchange(total, total + twins->count);
              for (Twins* twins : same) twins->on_all_ranks = total;
              some_single += total == 1 ? 49 : -1;
            });
      });
  return collective.total(often_mixed) > 0 && collective.total(some_single) > 0;
}

}  // namespace

Lots::Lots(const Examples& examples, bool is_grouped, const Job& job)
    : offsets_(examples.table.batch_offsets()),
      lots_(job.context.memory().allocate<uint64_t>(offsets_.back())) {
  if (is_grouped) {
    std::ranges::copy(examples.all_groups(), lots_.begin());
    return;
  }
  const Buffer<WideKey> keys = job.context.memory().allocate<WideKey>(lots_.size());
  job.context.parallel_for(examples.table.batches.size(), [&](size_t b) {
    const Batch& batch = examples.table.batches[b];
    const auto end_of_features = batch.columns.begin() + static_cast<ptrdiff_t>(examples.features);
    const std::vector<uint64_t> features =
        hash_rows({batch.rows, {batch.columns.begin(), end_of_features}}, 0);
    const std::vector<uint64_t> outcomes =
        hash_rows({batch.rows, {end_of_features, batch.columns.end()}}, 0);
    for (size_t row = 0; row < batch.rows; ++row) {
      lots_[offsets_[b] + row] = outcomes[row];  // for now
      keys[offsets_[b] + row] = {(outcomes[row] & ~position_mask) | (offsets_[b] + row),
                                 features[row]};
    }
  });
  sort_keys(keys);

  // The keys have room for only the top of each outcome.
  const auto outcome_of = [&](WideKey key) { return lots_[key.low & position_mask]; };
  const auto seem_alike = [](WideKey a, WideKey b) {
    return a.high == b.high && (a.low ^ b.low) <= position_mask;
  };
  for_each_run_of(std::span(keys), seem_alike, [&](std::span<WideKey> run) {
    if (run.size() > 1 && !std::ranges::is_sorted(run, {}, outcome_of))
      std::ranges::stable_sort(run, {}, outcome_of);
  });
  const auto for_each_set = [&](auto visit) {
    for_each_run_of(
        std::span(keys),
        [&](WideKey a, WideKey b) { return seem_alike(a, b) && outcome_of(a) == outcome_of(b); },
        visit);
  };
  std::vector<std::vector<Twins>> by_owner(job.collective.size());
  for_each_set([&](std::span<WideKey> set) {
    by_owner[set[0].high % by_owner.size()].push_back(
        {set[0].high, outcome_of(set[0]), set.size()});
  });
  by_owner = scatter(std::move(by_owner), job.collective);
  const bool come_by_chance = count_twins(by_owner, job.collective);
  by_owner = scatter(std::move(by_owner), job.collective);

  std::vector<size_t> next(by_owner.size());
  for_each_set([&](std::span<WideKey> set) {
    const size_t owner = set[0].high % by_owner.size();
    const Twins& twins = by_owner[owner][next[owner]++];
    const bool are_parted = come_by_chance || twins.on_all_ranks > most_copies;
    for (size_t i = 0; i < set.size(); ++i) {
      lots_[set[i].low & position_mask] = hash_combine(hash_combine(twins.features, twins.outcome),
                                                       are_parted ? twins.on_earlier_ranks + i : 0);
    }
  });
}

RowMarks Lots::mark_share(uint64_t seed, double share) const {
  return mark(seed, [&](uint64_t lot) { return static_cast<double>(lot) < share * 0x1p64; });
}

RowMarks Lots::mark(uint64_t seed, const std::function<bool(uint64_t)>& is_held) const {
  RowMarks marks(offsets_.size() - 1);
  for (size_t b = 0; b < marks.size(); ++b) {
    for (size_t row = 0; row < offsets_[b + 1] - offsets_[b]; ++row)
      marks[b].push_back(is_held(of(b, row, seed)));
  }
  return marks;
}

}  // namespace hedgerow
