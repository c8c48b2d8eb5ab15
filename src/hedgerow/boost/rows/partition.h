#pragma once

#include <array>

#include "hedgerow/boost/kernels/lookahead.h"
#include "hedgerow/boost/rows/cut.h"
#include "hedgerow/boost/rows/shard.h"

namespace hedgerow {

// Puts the rows of a range that go left first, in place. It is Hoare's partition, a block at a
// time. Only rows on the wrong side move, so a split that peels off a few rows costs little more
// than reading one word of each.
class Partition {
 public:
  Partition(const Shard& shard, Range rows, const Cut& cut);

  // Returns where the rows that go right start.
  size_t finish();

  bool is_finished() const { return is_finished_; }

  // Goes on until at least `count` more rows are in their places on one side, or to the end, and
  // returns those. They are then in cache. `coming` is told what the next such call will read.
  Range settle(bool on_left, size_t count, kernels::Lookahead& coming);

 private:
  static constexpr size_t block_rows = 512;
  static constexpr size_t few_strays = 48;

  // The rows of one block that are on the wrong side and not yet exchanged.
  struct Strays {
    Range block;
    size_t next = 0;
    size_t end = 0;
    std::array<uint32_t, block_rows + kernels::route_padding> offsets;

    size_t size() const { return end - next; }
  };

  void step();
  void scan(Strays& strays, Range block, bool on_left);
  void exchange();
  void swap_waiting(size_t count);
  bool moves_most_lines() const { return 24 * moved_ > rows_.size() - unscanned_.size(); }

  const Shard& shard_;
  kernels::Route by_id_;  // of a cut that is listed
  const kernels::Route& route_;
  Range rows_;
  Range unscanned_;  // in the end, empty and at the boundary
  Range unclaimed_;
  size_t moved_ = 0;
  bool is_finished_ = false;
  Strays left_;
  Strays right_;

  // Pairs of rows to be exchanged, which wait for their memory to arrive.
  size_t waiting_ = 0;
  std::array<std::array<uint32_t, 3 * few_strays>, 2> waiting_rows_;
};

}  // namespace hedgerow
