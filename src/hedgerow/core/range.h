#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

namespace hedgerow {

struct Range {
  size_t begin = 0;
  size_t end = 0;

  size_t size() const { return end - begin; }

  // Those of `items` that are at these positions.
  template <class Items>
  auto of(const Items& items) const {
    return std::span(items).subspan(begin, size());
  }

  // The part from `origin` on, counted from there.
  Range relative_to(size_t origin) const {
    return {begin - std::min(begin, origin), end - std::min(end, origin)};
  }
};

}  // namespace hedgerow
