// The innermost loop of training: adding each row's gradient and hessian to its bins.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "hedgerow/boost/kernels/fixed_point.h"
#include "hedgerow/boost/kernels/lookahead.h"
#include "hedgerow/boost/kernels/words.h"

namespace hedgerow::kernels {

inline constexpr size_t lookahead_rows = 32;  // for each step

// A bit field of one word, and where its bins start.
struct Counter {
  uint64_t shift;
  uint64_t mask;
  size_t first_bin;
};

// Rows whose words hold an id, which leads to a list of bins.
struct BinLists {
  const uint64_t* words;
  BitSpan id;
  const uint32_t* starts;
  const uint32_t* bins;
};

void accumulate(const uint64_t* words, std::span<const PackedSum> addends,
                std::span<const Counter> counters, PackedSum* bins, Lookahead& coming);
void accumulate(const uint64_t* words, std::span<const Sum> addends,
                std::span<const Counter> counters, Sum* bins, Lookahead& coming);
void accumulate(const BinLists& lists, std::span<const PackedSum> addends, PackedSum* bins);
void accumulate(const BinLists& lists, std::span<const Sum> addends, Sum* bins);

}  // namespace hedgerow::kernels
