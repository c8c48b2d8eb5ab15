#include "hedgerow/model/curve_areas.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "hedgerow/collective/scatter.h"
#include "hedgerow/core/sort.h"
#include "hedgerow/data/keys.h"

namespace hedgerow {
namespace {

// `high` sorts the highest score first. `low` is the weight in fixed point, then a bit for the
// label.
using Entry = WideKey;

// Integers, so that running totals do not depend on where the ranks' shares begin.
using Weights = std::array<unsigned __int128, 2>;  // by label

std::vector<Entry> entries_of(const Outcomes& outcomes, Collective& collective) {
  auto largest =
      std::bit_cast<int64_t>(outcomes.weights.empty() ? 1 : std::ranges::max(outcomes.weights));
  if (outcomes.rows() == 0) largest = 0;
  collective.max({&largest, 1});
  const double scale = std::ldexp(
      1.0, std::min(61 - std::ilogb(std::bit_cast<double>(std::max<int64_t>(largest, 1))), 1000));
  std::vector<Entry> entries(outcomes.rows());
  for (size_t row = 0; row < entries.size(); ++row) {
    entries[row] = {static_cast<uint64_t>(outcomes.weight(row) * scale) << 1 |
                        (outcomes.labels[row] != 0 ? 1 : 0),
                    static_cast<uint64_t>(real_key(outcomes.scores[row]) ^ INT64_MAX)};
  }
  return entries;
}

// Gives each rank one range of scores, sorted. The result never depends on where they are cut.
std::vector<Entry> share_by_score(std::vector<Entry> entries, Collective& collective) {
  sort_keys(entries);
  if (collective.size() == 1) return entries;
  std::vector<uint64_t> cuts = {UINT64_MAX};
  for (size_t at = 0; at < entries.size(); at += entries.size() / 64 + 1)
    cuts.push_back(entries[at].high);
  cuts = collective.concatenate(std::move(cuts));
  std::ranges::sort(cuts);
  std::vector<std::vector<Entry>> shares(collective.size());
  size_t rank = 0;
  for (const Entry& entry : entries) {
    while (rank + 1 < shares.size() && entry.high > cuts[(rank + 1) * cuts.size() / shares.size()])
      ++rank;
    shares[rank].push_back(entry);
  }
  entries.clear();
  for (const std::vector<Entry>& share : scatter(std::move(shares), collective))
    entries.insert(entries.end(), share.begin(), share.end());
  sort_keys(entries);
  return entries;
}

}  // namespace

CurveAreas curve_areas(const Outcomes& outcomes, Collective& collective) {
  const std::vector<Entry> entries = share_by_score(entries_of(outcomes, collective), collective);
  Weights own{};
  for (const Entry& entry : entries) own[entry.low & 1] += entry.low >> 1;
  const std::vector<Weights> by_rank = collective.concatenate(std::vector{own});
  Weights above{};
  Weights total{};
  for (size_t rank = 0; rank < by_rank.size(); ++rank) {
    if (rank == collective.rank()) above = total;
    for (const size_t label : {0, 1}) total[label] += by_rank[rank][label];
  }

  const auto real = [](unsigned __int128 weight) { return static_cast<double>(weight); };
  std::array<ExactSum, 2> areas;
  for (size_t at = 0; at < entries.size();) {
    Weights tied{};
    for (const uint64_t score = entries[at].high; at < entries.size() && entries[at].high == score;
         ++at)
      tied[entries[at].low & 1] += entries[at].low >> 1;
    if (tied[0] > 0) areas[0].add(real(tied[0]) * real(2 * above[1] + tied[1]) / 2);
    for (const size_t label : {0, 1}) above[label] += tied[label];
    if (tied[1] > 0) areas[1].add(real(tied[1]) * (real(above[1]) / real(above[0] + above[1])));
  }
  const auto [roc, precision] = exact_totals({&areas, 1}, collective);
  return {roc / (real(total[0]) * real(total[1])), precision / real(total[1])};
}

}  // namespace hedgerow
