#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hedgerow/boost/kernels/route.h"
#include "hedgerow/boost/rows/row_layout.h"

namespace hedgerow {

// A split, as it is to be carried out on rows of one layout.
struct Cut {
  Cut() = default;
  explicit Cut(kernels::Route direct) : route(std::move(direct)) {}

  // The bins `set` go left or, if it is empty, `count` bins from `first`.
  Cut(const RowLayout& layout, uint32_t feature, uint32_t first, uint32_t count,
      std::span<const uint32_t> set);

  kernels::Route route;

  // Of a feature that is listed: the bins of the histogram that do not go the way of zero.
  bool is_listed = false;
  bool zero_goes_left = false;
  std::vector<uint32_t> other_bins;
};

}  // namespace hedgerow
