#include "hedgerow/io/csv/find_bytes.h"

#include <algorithm>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "hedgerow/io/csv/find_bytes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hedgerow::csv::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

size_t find_bytes(std::string_view text, std::array<char, 4> wanted, uint32_t* positions) {
  constexpr size_t word = 64;
  const hn::CappedTag<uint8_t, word> d;
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  const auto is = [&](auto vector, size_t which) {
    return hn::Eq(vector, hn::Set(d, static_cast<uint8_t>(wanted[which])));
  };
  uint32_t* out = positions;
  uint32_t first = 0;
  for (; first + word <= text.size(); first += word) {
    uint64_t found = 0;
    for (size_t lane = 0; lane < word; lane += hn::Lanes(d)) {
      const auto vector = hn::LoadU(d, bytes + first + lane);
      const auto mask =
          hn::Or(hn::Or(is(vector, 0), is(vector, 1)), hn::Or(is(vector, 2), is(vector, 3)));
      uint64_t bits = 0;
      hn::StoreMaskBits(d, mask, reinterpret_cast<uint8_t*>(&bits));
      found |= bits << lane;
    }
    // Writing eight at a time, past the end if need be, saves a mispredicted branch a word.
    uint32_t* const end = out + __builtin_popcountll(found);
    for (; out < end; out += 8) {
      for (size_t i = 0; i < 8; ++i) {
        out[i] = first + __builtin_ctzll(found | uint64_t{1} << 63);
        found &= found - 1;
      }
    }
    out = end;
  }
  for (; first < text.size(); ++first) {
    if (std::memchr(wanted.data(), text[first], wanted.size()) != nullptr) *out++ = first;
  }
  return out - positions;
}

}  // namespace
}  // namespace hedgerow::csv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::csv {

HWY_EXPORT(find_bytes);

std::span<const uint32_t> find_bytes(std::string_view text, std::array<char, 4> wanted,
                                     Buffer<uint32_t>& scratch) {
  uint32_t* positions = scratch.ensure(text.size() + 8);
  return {positions, HWY_DYNAMIC_DISPATCH(find_bytes)(text, wanted, positions)};
}

}  // namespace hedgerow::csv
#endif
