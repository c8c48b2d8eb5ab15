#include "hedgerow/boost/kernels/accumulate.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "hedgerow/boost/kernels/accumulate.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hedgerow::kernels::HWY_NAMESPACE {
namespace {

// A Sum as one 128-bit register, on every target: Highway's scalar one has no such vector.
using WideSum = int64_t __attribute__((vector_size(16)));
using NarrowPair = int32_t __attribute__((vector_size(8)));

HWY_INLINE void load(const Pair& pair, PackedSum& addend) {
  std::memcpy(&addend, &pair, sizeof(pair));
}

HWY_INLINE void load(const Pair& pair, WideSum& addend) {
  NarrowPair narrow;
  std::memcpy(&narrow, &pair, sizeof(pair));
  addend = __builtin_convertvector(narrow, WideSum);
}

template <size_t Width, class Bin>
HWY_NOINLINE void accumulate_fields(const uint64_t* words, std::span<const Pair> pairs,
                                    const Counter* counters, Bin* bins) {
  uint64_t shifts[Width];
  uint64_t masks[Width];
  Bin* tables[Width];
  for (size_t k = 0; k < Width; ++k) {
    shifts[k] = counters[k].shift;
    masks[k] = counters[k].mask;
    tables[k] = bins + counters[k].first_bin;
  }
  for (const Pair& pair : pairs) {
    const uint64_t word = *words++;
    Bin addend;
    load(pair, addend);
#pragma GCC unroll 8
    for (size_t k = 0; k < Width; ++k) tables[k][word >> shifts[k] & masks[k]] += addend;
  }
}

template <class Bin>
void accumulate_any(const uint64_t* words, std::span<const Pair> pairs,
                    std::span<const Counter> counters, Bin* bins) {
  constexpr decltype(&accumulate_fields<1, Bin>) by_width[] = {
      accumulate_fields<1, Bin>, accumulate_fields<2, Bin>, accumulate_fields<3, Bin>,
      accumulate_fields<4, Bin>, accumulate_fields<5, Bin>, accumulate_fields<6, Bin>,
      accumulate_fields<7, Bin>, accumulate_fields<8, Bin>};
  while (!counters.empty()) {
    const size_t width = HWY_MIN(counters.size(), std::size(by_width));
    by_width[width - 1](words, pairs, counters.data(), bins);
    counters = counters.subspan(width);
  }
}

void accumulate_packed(const uint64_t* words, std::span<const Pair> pairs,
                       std::span<const Counter> counters, PackedSum* bins) {
  accumulate_any(words, pairs, counters, bins);
}

void accumulate_wide(const uint64_t* words, std::span<const Pair> pairs,
                     std::span<const Counter> counters, Sum* bins) {
  accumulate_any(words, pairs, counters, reinterpret_cast<WideSum*>(bins));
}

}  // namespace
}  // namespace hedgerow::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::kernels {

HWY_EXPORT(accumulate_packed);
HWY_EXPORT(accumulate_wide);

void accumulate(const uint64_t* words, std::span<const Pair> pairs,
                std::span<const Counter> counters, PackedSum* bins) {
  HWY_DYNAMIC_DISPATCH(accumulate_packed)(words, pairs, counters, bins);
}

void accumulate(const uint64_t* words, std::span<const Pair> pairs,
                std::span<const Counter> counters, Sum* bins) {
  HWY_DYNAMIC_DISPATCH(accumulate_wide)(words, pairs, counters, bins);
}

}  // namespace hedgerow::kernels
#endif
