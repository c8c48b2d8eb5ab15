#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "hedgerow/data/keys.h"
#include "hedgerow/formula/terms.h"

namespace hedgerow {

inline constexpr uint32_t missing_bin = 0;

// A term and the bins that its values fall in. Trees see only bins.
struct Feature {
  Term term;
  bool categorical = false;

  // A number's bin is 1 plus the count of the edges below its key.
  Domain domain = Domain::integer;
  std::vector<int64_t> edges;

  // Level i has bin i + 1 if it is among the first `common_levels`. The rest share the next bin.
  std::vector<std::string> levels;
  uint32_t common_levels = 0;

  uint32_t bins() const {
    if (!categorical) return static_cast<uint32_t>(edges.size()) + 2;
    return common_levels + (levels.size() > common_levels ? 2 : 1);
  }
};

}  // namespace hedgerow
