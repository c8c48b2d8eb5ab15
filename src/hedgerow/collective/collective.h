#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hedgerow/core/exact_sum.h"

namespace hedgerow {

// One rank's link to the others of a job. Every rank makes the same calls in the same order. Only
// integers are reduced, and sums wrap around, so no result depends on the order of ranks.
// A transport supplies `exchange`, which is one round; the rest is built on it.
class Collective {
 public:
  enum class Operation { sum, max };
  using Parts = std::span<const std::span<int64_t>>;

  virtual ~Collective() = default;

  virtual size_t rank() const = 0;
  virtual size_t size() const = 0;

  // Sends to_each[r] to rank r, and returns what each rank sent to this one.
  virtual std::vector<std::string> exchange(std::vector<std::string> to_each) = 0;

  // Makes the other ranks' calls fail with `reason`, rather than wait for this one.
  virtual void abort(std::string_view reason) = 0;

  // Every rank's bytes, in rank order.
  std::vector<std::string> gather(std::string bytes);

  // Replaces every element of `parts` with its sum or maximum over the ranks. One round, or two
  // where that moves far fewer bytes.
  void reduce(Parts parts, Operation operation);

  // Sums the parts in shares[r] on rank r alone, in one round. The other copies are unchanged.
  void sum_at_owners(std::span<const std::vector<std::span<int64_t>>> shares);

  void sum(std::span<int64_t> values) { reduce({&values, 1}, Operation::sum); }
  void max(std::span<int64_t> values) { reduce({&values, 1}, Operation::max); }

  int64_t total(int64_t value) {
    sum({&value, 1});
    return value;
  }

  // Every rank's items, end to end.
  template <class T>
  std::vector<T> concatenate(std::vector<T> items) {
    if (size() == 1) return items;
    const auto parts =
        gather({reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T)});
    items.clear();
    for (const std::string& part : parts) {
      const size_t before = items.size();
      items.resize(before + part.size() / sizeof(T));
      part.copy(reinterpret_cast<char*>(items.data() + before), part.size());
    }
    return items;
  }
};

// The totals of a pair of sums that each thread of each rank kept for itself.
std::array<double, 2> exact_totals(std::span<const std::array<ExactSum, 2>> partial,
                                   Collective& collective);

// The collective of a job that has one rank.
Collective& solo();

}  // namespace hedgerow
