#include "hedgerow/model/sieve.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "hedgerow/model/sieve.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hedgerow::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t set_words = block_rows / 64;

using Tag = hn::CappedTag<uint64_t, set_words>;

using Bits = hn::Vec<Tag>;

HWY_INLINE Bits load(const uint64_t* words) { return hn::Load(Tag(), words); }
HWY_INLINE void store(Bits bits, uint64_t* words) { hn::Store(bits, Tag(), words); }

// Calls step(word) for the first word of each vector of a set.
template <class Step>
HWY_INLINE void across_set(Step step) {
  HWY_UNROLL(8)
  for (size_t word = 0; word < set_words; word += hn::Lanes(Tag())) step(word);
}

void sort_rows(std::span<const uint32_t> bins, std::span<RowSet> sets) {
  std::memset(sets.data(), 0, sets.size_bytes());
  if (bins.size() < block_rows) {
    for (size_t row = 0; row < bins.size(); ++row)
      sets[bins[row]].words[row / 64] |= uint64_t{1} << row % 64;
    return;
  }
  // The words take turns, so that rows with the same bin do not wait for each other.
  for (size_t bit = 0; bit < 64; ++bit) {
    HWY_UNROLL(8)
    for (size_t word = 0; word < set_words; ++word)
      sets[bins[word * 64 + bit]].words[word] |= uint64_t{1} << bit;
  }
}

void accumulate_sets(std::span<RowSet> sets) {
  across_set([&](size_t word) HWY_ATTR {
    auto total = hn::Zero(Tag());
    for (RowSet& set : sets) store(total = hn::Or(total, load(set.words + word)), set.words + word);
  });
}

HWY_INLINE Bits going_left(const Test& test, RowSet* sets, size_t word) {
  return hn::Xor(load(test.sets[0].in(sets) + word), load(test.sets[1].in(sets) + word));
}

HWY_INLINE Bits choose(Bits mask, Bits yes, Bits no) {
#if HWY_TARGET <= HWY_AVX3
  return hn::IfVecThenElse(mask, yes, no);
#else  // where that one takes whole lanes
  return hn::Or(hn::And(mask, yes), hn::AndNot(mask, no));
#endif
}

HWY_INLINE void apply_toggles(std::span<const Toggle> toggles, RowSet* sets) {
  RowSet total{};
  for (const Toggle toggle : toggles) {
    across_set([&](size_t word) HWY_ATTR {
      const auto member = [&](size_t m) HWY_ATTR { return load(toggle.sets[m].in(sets) + word); };
      const Bits bits =
          hn::Xor3(hn::Xor3(member(0), member(1), member(2)), member(3), load(total.words + word));
      store(bits, total.words + word);
      store(bits, toggle.total.in(sets) + word);
    });
  }
}

HWY_INLINE void find_boundaries(std::span<const Divide> divides, RowSet* sets, RowSet* past) {
  across_set([&](size_t word) HWY_ATTR {
    store(hn::Not(hn::Zero(Tag())), past[0].words + word);
    store(hn::Zero(Tag()), past[divides.size() + 1].words + word);
  });
  for (const Divide& divide : divides) {
    across_set([&, divide](size_t word) HWY_ATTR {
      store(choose(going_left(divide.test, sets, word), load(divide.upper.in(past) + word),
                   load(divide.lower.in(past) + word)),
            divide.own.in(past) + word);
    });
  }
}

// digits[k] becomes the rows whose exit has bit k. This finds the lowest three.
HWY_INLINE void find_turns(std::span<const Sprig> sprigs, RowSet* sets, RowSet* past,
                           RowSet* digits) {
  RowSet turns[sprig_levels] = {};
  for (const Sprig& sprig : sprigs) {
    const uint64_t* lower = sprig.lower.in(past);
    across_set([&](size_t word) HWY_ATTR {
      const auto test = [&](size_t n) HWY_ATTR { return going_left(sprig.tests[n], sets, word); };
      const Bits here = hn::Xor(load(lower + word), load(lower + set_words + word));
      const auto add = [&](Bits left, RowSet& set) HWY_ATTR {
        store(hn::OrAnd(load(set.words + word), here, left), set.words + word);
      };
      const Bits first = test(0);
      const Bits second = choose(first, test(2), test(1));
      add(first, turns[2]);
      add(second, turns[1]);
      add(choose(second, choose(first, test(6), test(4)), choose(first, test(5), test(3))),
          turns[0]);
    });
  }
  across_set([&](size_t word) HWY_ATTR {
    for (size_t k = 0; k < sprig_levels; ++k)
      store(load(turns[k].words + word), digits[k].words + word);
  });
}

// The same for the bits of the sprig's number.
HWY_INLINE void find_sprigs(const RowSet* past, size_t sprigs, std::span<RowSet> digits) {
  RowSet parity{};
  for (size_t k = digits.size(); k-- > 0;) {
    const size_t step = size_t{2} << k;
    // The boundary after the last sprig has no rows past it.
    for (size_t at = step / 2; at < sprigs; at += 2 * step) {
      const RowSet& next = past[std::min(at + step, sprigs)];
      across_set([&](size_t word) HWY_ATTR {
        store(hn::Xor3(load(parity.words + word), load(past[at].words + word),
                       load(next.words + word)),
              parity.words + word);
      });
    }
    across_set([&](size_t word)
                   HWY_ATTR { store(load(parity.words + word), digits[k].words + word); });
  }
}

// From a set for each bit to a number for each row.
template <size_t Digits>
HWY_INLINE void spell_exits(const RowSet* digits, size_t rows, uint16_t* exits) {
#if HWY_TARGET == HWY_SCALAR
  for (size_t row = 0; row < rows; row += 4) {
    uint64_t four = 0;
    for (size_t k = 0; k < Digits; ++k) {
      const uint64_t bits = digits[k].words[row / 64] >> row % 64 & 15;
      four |= (bits * 0x0000'2000'4000'8001 & 0x0001'0001'0001'0001) << k;
    }
    std::memcpy(exits + row, &four, sizeof(four));
  }
#else
  const hn::CappedTag<uint8_t, 64> d;
  const hn::Half<decltype(d)> half;
  const hn::Repartition<uint16_t, decltype(d)> wide;
  for (size_t row = 0; row < rows; row += hn::Lanes(d)) {
    auto low = hn::Zero(d);
    auto high = hn::Zero(d);
    HWY_UNROLL(16)
    for (size_t k = 0; k < Digits; ++k) {
      const auto has_bit =
          hn::LoadMaskBits(d, reinterpret_cast<const uint8_t*>(digits + k) + row / 8);
      auto& byte = k < 8 ? low : high;
      byte = hn::Or(byte, hn::IfThenElseZero(has_bit, hn::Set(d, 1 << k % 8)));
    }
    const auto join = [&](auto low_bytes, auto high_bytes, size_t at) HWY_ATTR {
      auto numbers = hn::PromoteTo(wide, low_bytes);
      if (Digits > 8) numbers = hn::Or(numbers, hn::ShiftLeft<8>(hn::PromoteTo(wide, high_bytes)));
      hn::StoreU(numbers, wide, exits + at);
    };
    join(hn::LowerHalf(half, low), hn::LowerHalf(half, high), row);
    join(hn::UpperHalf(half, low), hn::UpperHalf(half, high), row + hn::Lanes(wide));
  }
#endif
}

void find_exits(const Sieve& sieve, RowSet* sets, RowSet* past, size_t rows, uint16_t* exits) {
  constexpr size_t most_digits = std::bit_width(most_sprigs * sprig_exits - 1);
  RowSet digits[most_digits + 1];  // LoadMaskBits may read past the bits that it uses
  apply_toggles(sieve.toggles, sets);
  find_boundaries(sieve.divides, sets, past);
  find_turns(sieve.sprigs, sets, past, digits);

  const size_t sprigs = sieve.divides.size() + 1;
  const auto finish_with = [&](auto count) HWY_ATTR {
    if (sprigs * sprig_exits > size_t{1} << count) return false;
    find_sprigs(past, sprigs, {digits + sprig_levels, digits + count});
    spell_exits<count>(digits, rows, exits);
    return true;
  };
  if (finish_with(std::integral_constant<size_t, 6>())) return;
  if (finish_with(std::integral_constant<size_t, 8>())) return;
  if (finish_with(std::integral_constant<size_t, 10>())) return;
  finish_with(std::integral_constant<size_t, most_digits>());
}

}  // namespace
}  // namespace hedgerow::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::kernels {

HWY_EXPORT(sort_rows);
HWY_EXPORT(accumulate_sets);
HWY_EXPORT(find_exits);

void sort_rows(std::span<const uint32_t> bins, std::span<RowSet> sets) {
  HWY_DYNAMIC_DISPATCH(sort_rows)(bins, sets);
}

void accumulate_sets(std::span<RowSet> sets) { HWY_DYNAMIC_DISPATCH(accumulate_sets)(sets); }

void find_exits(const Sieve& sieve, RowSet* sets, RowSet* past, size_t rows, uint16_t* exits) {
  HWY_DYNAMIC_DISPATCH(find_exits)(sieve, sets, past, rows, exits);
}

}  // namespace hedgerow::kernels
#endif
