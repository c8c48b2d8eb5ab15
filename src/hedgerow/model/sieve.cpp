#include "hedgerow/model/sieve.h"

#include <algorithm>
#include <bit>
#include <cstring>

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

HWY_INLINE hn::Vec<Tag> load(const RowSet& set, size_t word) {
  return hn::Load(Tag(), set.words + word);
}

HWY_INLINE void store(hn::Vec<Tag> bits, RowSet& set, size_t word) {
  hn::Store(bits, Tag(), set.words + word);
}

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
    for (RowSet& set : sets) store(total = hn::Or(total, load(set, word)), set, word);
  });
}

HWY_INLINE void apply_toggles(std::span<const Toggle> toggles, RowSet* sets) {
  RowSet total{};
  for (const Toggle toggle : toggles) {
    across_set([&](size_t word) HWY_ATTR {
      const auto member = [&](size_t m) HWY_ATTR { return load(sets[toggle.sets[m]], word); };
      const auto bits =
          hn::Xor3(hn::Xor3(member(0), member(1), member(2)), member(3), load(total, word));
      store(bits, total, word);
      store(bits, sets[toggle.total], word);
    });
  }
}

HWY_INLINE void find_boundaries(std::span<const Divide> divides, const RowSet* sets, RowSet* past) {
  across_set([&](size_t word) HWY_ATTR {
    store(hn::Not(hn::Zero(Tag())), past[0], word);
    store(hn::Zero(Tag()), past[divides.size() + 1], word);
  });
  for (const Divide divide : divides) {
    across_set([&](size_t word) HWY_ATTR {
      const auto left = hn::Xor(load(sets[divide.sets[0]], word), load(sets[divide.sets[1]], word));
      store(
          hn::OrAnd(load(past[divide.upper], word), hn::Not(left), load(past[divide.lower], word)),
          past[divide.own], word);
    });
  }
}

// digits[k] becomes the rows whose exit has bit k.
HWY_INLINE void find_digits(const RowSet* past, size_t exits, std::span<RowSet> digits) {
  RowSet parity{};
  for (size_t k = digits.size(); k-- > 0;) {
    const size_t step = size_t{2} << k;
    size_t at = step / 2;
    for (; at + step < exits; at += 2 * step) {
      across_set([&](size_t word) HWY_ATTR {
        store(hn::Xor3(load(parity, word), load(past[at], word), load(past[at + step], word)),
              parity, word);
      });
    }
    // The boundary after the last exit has no rows past it.
    across_set([&](size_t word) HWY_ATTR {
      const auto bits = hn::Xor(load(parity, word), load(past[std::min(at, exits)], word));
      store(bits, parity, word);
      store(bits, digits[k], word);
    });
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
  const hn::CappedTag<uint16_t, 32> d;
  for (size_t row = 0; row < rows; row += hn::Lanes(d)) {
    auto numbers = hn::Zero(d);
    HWY_UNROLL(10)
    for (size_t k = 0; k < Digits; ++k) {
      const auto has_bit =
          hn::LoadMaskBits(d, reinterpret_cast<const uint8_t*>(digits + k) + row / 8);
      numbers = hn::Or(numbers, hn::IfThenElseZero(has_bit, hn::Set(d, 1 << k)));
    }
    hn::StoreU(numbers, d, exits + row);
  }
#endif
}

template <size_t Digits>
HWY_INLINE void number_exits(const RowSet* past, size_t count, size_t rows, uint16_t* exits) {
  RowSet digits[Digits + 1];  // LoadMaskBits may read past the bits that it uses
  find_digits(past, count, {digits, Digits});
  spell_exits<Digits>(digits, rows, exits);
}

void find_exits(const Sieve& sieve, RowSet* sets, RowSet* past, size_t rows, uint16_t* exits) {
  apply_toggles(sieve.toggles, sets);
  find_boundaries(sieve.divides, sets, past);
  const size_t count = sieve.divides.size() + 1;
  if (count <= 32) {
    number_exits<5>(past, count, rows, exits);
  } else if (count <= 128) {
    number_exits<7>(past, count, rows, exits);
  } else {
    number_exits<std::bit_width(most_exits - 1)>(past, count, rows, exits);
  }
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
