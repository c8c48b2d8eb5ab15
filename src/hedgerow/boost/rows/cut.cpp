#include "hedgerow/boost/rows/cut.h"

namespace hedgerow {

Cut::Cut(const RowLayout& layout, uint32_t feature, uint32_t first, uint32_t count,
         std::span<const uint32_t> set) {
  const HistogramLayout::Place& place = layout.histogram.places[feature];
  is_listed = layout.slot_of[feature] == RowLayout::listed;
  if (!place.is_sparse()) {
    const BitSpan field = layout.slots[layout.slot_of[feature]].field;
    route =
        set.size() == 1 ? kernels::Route{field, set[0], 1} : kernels::Route{field, first, count};
    if (set.size() > 1) route.start_set(false);
    for (const uint32_t bin : set.first(set.size() > 1 ? set.size() : 0)) route.flip(bin);
    return;
  }
  zero_goes_left = place.zero_bin - first < count;
  for (uint32_t bin = 0; bin < place.bins; ++bin) {
    if ((bin - first < count) != zero_goes_left) other_bins.push_back(place.first + bin);
  }
  if (is_listed) return;
  const RowLayout::Slot& bundle = layout.slots[layout.slot_of[feature]];
  route.field = bundle.field;
  route.start_set(zero_goes_left);
  for (const uint32_t bin : other_bins)
    route.flip(bin - layout.histogram.places[bundle.features.begin].first);
}

}  // namespace hedgerow
