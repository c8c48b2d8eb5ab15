// Seeded training data with every kind of column.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "hedgerow/data/dataset.h"

namespace hedgerow::test {

struct SampleRow {
  double smooth;  // more distinct values than bins
  double gappy;   // a fifth missing
  double spiky;   // mostly zero
  int64_t small;
  int64_t stamp;      // too large for a double to tell apart
  std::string few;    // three levels
  std::string many;   // hundreds, some rare; empty for missing
  std::string crowd;  // thousands
  double weight;
  double amount;
  double wild;  // like amount, but a few are huge
  bool event;
  bool rare;
};

std::vector<SampleRow> make_sample(size_t rows, uint64_t seed);

// Has a column for each member of SampleRow.
Dataset dataset_of(std::span<const SampleRow> rows);

inline constexpr const char* sample_terms =
    " ~ smooth + gappy + spiky + small + stamp + few + many + crowd";

}  // namespace hedgerow::test
