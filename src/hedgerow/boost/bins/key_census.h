#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hedgerow/data/keys.h"

namespace hedgerow {

// An interval of keys whose ends both occur in the data, and the number of values in it.
struct Cell {
  int64_t count = 0;
  int64_t low = INT64_MAX;
  int64_t high = INT64_MIN;

  void merge(const Cell& other) {
    count += other.count;
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }
};

// Learns the distribution of one feature in a few passes. Each pass counts the values into buckets
// by key, and the cells that prove too full are divided for the next. Counts merge exactly, so the
// outcome depends on the multiset of values alone.
class KeyCensus {
 public:
  explicit KeyCensus(int64_t max_bins) : max_bins_(max_bins) {}

  // The size of this pass's tally; zero when no more passes are needed.
  size_t buckets() const { return buckets_; }

  // Adds a column's values to a tally. Threads may do so at once, each with its own.
  void count(const Column& column, Domain domain, std::span<Cell> tally) const;

  // Ends the pass, given the tally of all the data.
  void advance(std::span<const Cell> tally, Domain domain);

  // Ascending.
  const std::vector<Cell>& cells() const { return cells_; }

 private:
  // Leads from a bucket of one pass to one of the next: first + ((key - low) >> shift).
  struct Link {
    int64_t low = 0;
    uint32_t first = 0;
    uint32_t shift = 63;
  };

  void count_keys(std::span<const int64_t> keys, int64_t times, std::span<Cell> tally) const;

  int64_t max_bins_;
  size_t buckets_ = 1;
  std::vector<std::vector<Link>> links_;  // by pass
  std::vector<Cell> cells_;
  // If not zero, the first division is into equal spans of real values. Equal spans of keys would
  // spend most buckets on the tiny values around zero, and so need further passes.
  double buckets_per_unit_ = 0;
};

// Edges between cells that make at most `max_bins` bins of about equal counts. A value with more
// than a bin's share has a bin to itself, and so has every value if there are few enough.
std::vector<int64_t> choose_edges(std::span<const Cell> cells, Domain domain, int64_t max_bins);

}  // namespace hedgerow
