#include "hedgerow/boost/kernels/route.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "hedgerow/boost/kernels/route.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hedgerow::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET != HWY_SCALAR

using Tag = hn::ScalableTag<uint32_t>;
using Vector = hn::Vec<Tag>;

// The lanes of `positions`, which are consecutive, that are wanted; and then any others.
HWY_INLINE Vector wanted_first(Vector positions, hn::Mask<Tag> wanted) {
#if HWY_TARGET == HWY_AVX2
  // Highway 1.0's Compress has a table too, but g++ copies that to the stack at every call.
  static constexpr auto lanes_by_mask = [] {
    std::array<std::array<uint8_t, 8>, 256> table{};
    for (size_t mask = 0; mask < table.size(); ++mask) {
      for (size_t lane = 0, found = 0; lane < 8; ++lane) {
        if ((mask >> lane & 1) != 0) table[mask][found++] = lane;
      }
    }
    return table;
  }();
  const Tag d;
  uint8_t mask[8];
  hn::StoreMaskBits(d, wanted, mask);
  return positions - hn::Iota(d, 0) +
         hn::PromoteTo(d, hn::LoadU(hn::Rebind<uint8_t, Tag>(), lanes_by_mask[mask[0]].data()));
#else
  return hn::Compress(positions, wanted);
#endif
}

// Handles whole vectors of rows, and advances `row` past them.
template <class Test>
HWY_INLINE size_t find_in_vectors(const uint64_t* words, size_t rows, BitSpan field, bool left,
                                  ptrdiff_t ahead, uint32_t* offsets, size_t& row, Test goes_left) {
  const Tag d;
  const hn::Repartition<uint64_t, Tag> wide;
  const size_t lanes = hn::Lanes(d);
  const Vector mask = hn::Set(d, static_cast<uint32_t>(field.mask()));
  const auto invert = hn::FirstN(d, left ? 0 : lanes);
  const auto shifted = [&](size_t at) HWY_ATTR {
    __builtin_prefetch(words + at + ahead);
    return hn::BitCast(
        d, hn::ShiftRightSame(hn::LoadU(wide, words + at), static_cast<int>(field.shift)));
  };
  Vector positions = hn::Iota(d, 0);
  size_t found = 0;
  for (; row + lanes <= rows; row += lanes) {
    const Vector bins = hn::ConcatEven(d, shifted(row + lanes / 2), shifted(row)) & mask;
    const auto wanted = hn::Xor(goes_left(bins), invert);
    // Not CompressStore, whose instruction is very slow on Zen 4.
    hn::StoreU(wanted_first(positions, wanted), d, offsets + found);
    found += hn::CountTrue(d, wanted);
    positions += hn::Set(d, static_cast<uint32_t>(lanes));
  }
  return found;
}

HWY_INLINE size_t find_in_vectors(const uint64_t* words, size_t rows, const Route& route, bool left,
                                  ptrdiff_t ahead, uint32_t* offsets, size_t& row) {
  const Tag d;
  const size_t lanes = hn::Lanes(d);
  const auto find = [&](auto test) HWY_ATTR {
    return find_in_vectors(words, rows, route.field, left, ahead, offsets, row, test);
  };
  if (route.set.empty()) {
    const Vector first = hn::Set(d, route.first);
    const Vector count = hn::Set(d, route.count);
    return find([&](Vector bins) HWY_ATTR { return bins - first < count; });
  }
  const auto has_bit = [&](Vector set_words, Vector bins) HWY_ATTR {
    return hn::TestBit(set_words >> (bins & hn::Set(d, 31)), hn::Set(d, 1));
  };
  if (route.field.mask() < 64 * lanes) {  // the set fits two registers
    const Vector low = hn::LoadU(d, route.set.data());
    const Vector high = hn::LoadU(d, route.set.data() + lanes);
    const Vector last_lane = hn::Set(d, static_cast<uint32_t>(lanes - 1));
    return find([&](Vector bins) HWY_ATTR {
      const Vector index = hn::ShiftRight<5>(bins);
      const auto lane = hn::IndicesFromVec(d, index & last_lane);
      const auto in_high = hn::TestBit(index, hn::Set(d, static_cast<uint32_t>(lanes)));
      return has_bit(hn::IfThenElse(in_high, hn::TableLookupLanes(high, lane),
                                    hn::TableLookupLanes(low, lane)),
                     bins);
    });
  }
  return find([&](Vector bins) HWY_ATTR {
    const auto index = hn::BitCast(hn::RebindToSigned<Tag>(), hn::ShiftRight<5>(bins));
    return has_bit(hn::GatherIndex(d, route.set.data(), index), bins);
  });
}

#endif

size_t find_rows(const uint64_t* words, size_t rows, const Route& route, bool left,
                 [[maybe_unused]] ptrdiff_t ahead, uint32_t* offsets) {
  size_t row = 0;
  size_t found = 0;
#if HWY_TARGET != HWY_SCALAR
  found = find_in_vectors(words, rows, route, left, ahead, offsets, row);
#endif
  const BitSpan field = route.field;
  const uint32_t first = route.first;
  const uint32_t count = route.count;
  const uint32_t* set = route.set.empty() ? nullptr : route.set.data();
  for (; row < rows; ++row) {
    const auto bin = static_cast<uint32_t>(words[row] >> field.shift & field.mask());
    const bool goes_left =
        set == nullptr ? bin - first < count : (set[bin / 32] >> bin % 32 & 1) != 0;
    offsets[found] = row;
    found += goes_left == left ? 1 : 0;
  }
  return found;
}

}  // namespace
}  // namespace hedgerow::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::kernels {

HWY_EXPORT(find_rows);

size_t find_rows(const uint64_t* words, size_t rows, const Route& route, bool left, ptrdiff_t ahead,
                 uint32_t* offsets) {
  return HWY_DYNAMIC_DISPATCH(find_rows)(words, rows, route, left, ahead, offsets);
}

}  // namespace hedgerow::kernels
#endif
