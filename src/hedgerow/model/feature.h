#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "hedgerow/data/keys.h"
#include "hedgerow/formula/terms.h"

namespace hedgerow {

inline constexpr uint32_t missing_bin = 0;

// Something that training measured for each level of a category, or for each combination of the
// levels of several, such as the mean label. It is kept only as bins, in order of size.
struct Statistic {
  static constexpr size_t most_sources = 4;

  std::string name;               // "mean", "count", or "mean[class]"
  std::vector<uint32_t> sources;  // categorical features, ascending
  // A row's key starts at zero, and for each source becomes key * (levels + 1) + level number,
  // where levels are numbered from 1 and a missing value is 0.
  std::vector<int64_t> keys;  // ascending; any other key has the bin of missing values
  std::vector<uint8_t> bins;  // by key
  uint32_t bin_count = 0;
};

// A term and the bins that its values fall in. Trees see only bins: a split of a category names a
// set of them, and a split of a number or of a statistic a range.
struct Feature {
  Term term;  // of a statistic: its sources' terms, end to end
  bool categorical = false;

  // A number's bin is 1 plus the count of the edges below its key.
  Domain domain = Domain::integer;
  std::vector<int64_t> edges;

  // Level i has bin i + 1 if it is among the first `common_levels`. The rest share the next bin.
  std::vector<std::string> levels;
  uint32_t common_levels = 0;

  Statistic statistic;

  bool is_statistic() const { return !statistic.sources.empty(); }

  // "a:b", or "mean(a:b)".
  std::string name() const {
    return is_statistic() ? statistic.name + "(" + term_name(term) + ")" : term_name(term);
  }

  uint32_t bins() const {
    if (is_statistic()) return statistic.bin_count;
    if (!categorical) return static_cast<uint32_t>(edges.size()) + 2;
    return common_levels + (levels.size() > common_levels ? 2 : 1);
  }

  uint32_t bin_of_level(uint32_t level_number) const {
    return std::min(level_number, common_levels + 1);
  }
};

}  // namespace hedgerow
