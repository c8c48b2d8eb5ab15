#include "hedgerow/model/groups.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "hedgerow/core/portable_math.h"
#include "hedgerow/core/sort.h"

namespace hedgerow {

Groups::Groups(std::span<const int64_t> keys, std::span<const uint64_t> ties) {
  // Sorting whole runs costs next to nothing where each group's rows are already together.
  std::vector<WideKey> runs;
  for (size_t row = 0; row < keys.size(); ++row) {
    if (row == 0 || keys[row] != keys[row - 1])
      runs.push_back({row, static_cast<uint64_t>(keys[row])});
  }
  sort_keys(runs);
  std::vector<Range> same_key;
  for (size_t r = 0; r < runs.size(); ++r) {
    if (r == 0 || runs[r].high != runs[r - 1].high) same_key.push_back({r, r});
    ++same_key.back().end;
  }
  std::ranges::sort(same_key, {}, [&](Range range) { return runs[range.begin].low; });

  rows_.reserve(keys.size());
  for (const Range range : same_key) {
    for (const WideKey& run : range.of(runs)) {
      for (size_t row = run.low; row < keys.size() && keys[row] == keys[run.low]; ++row)
        rows_.push_back(row);
    }
    if (!ties.empty())
      std::ranges::sort(std::span(rows_).subspan(starts_.back()), {},
                        [&](uint64_t row) { return ties[row]; });
    starts_.push_back(rows_.size());
  }
}

std::vector<Range> Groups::spans() const {
  constexpr size_t enough_rows = 2048;
  std::vector<Range> spans;
  for (size_t group = 0; group < size(); ++group) {
    if (group == 0 || starts_[group] - starts_[spans.back().begin] >= enough_rows)
      spans.push_back({group, group});
    ++spans.back().end;
  }
  return spans;
}

double relevance_gain(double relevance) {
  const auto whole = static_cast<int>(relevance);
  return std::ldexp(relevance == whole ? 1 : portable::exp((relevance - whole) * std::numbers::ln2),
                    whole) -
         1;
}

double rank_discount(size_t rank) {
  const auto compute = [](size_t at) {
    return std::numbers::ln2 / portable::log(static_cast<double>(at + 2));
  };
  static const auto first = [&] {
    std::array<double, 1024> discounts{};
    for (size_t at = 0; at < discounts.size(); ++at) discounts[at] = compute(at);
    return discounts;
  }();
  return rank < first.size() ? first[rank] : compute(rank);
}

double ideal_gain(std::span<double> gains, size_t count) {
  std::ranges::sort(gains, std::greater());
  double total = 0;
  for (size_t rank = 0; rank < std::min(count, gains.size()); ++rank)
    total += gains[rank] * rank_discount(rank);
  return total;
}

}  // namespace hedgerow
