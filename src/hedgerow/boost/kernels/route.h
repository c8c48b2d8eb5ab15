#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hedgerow/boost/kernels/words.h"

namespace hedgerow::kernels {

// Which rows go left: those whose bin is in a range or, if `set` is not empty, in that bit set.
struct Route {
  static constexpr size_t set_padding = 32;  // words, so that whole vectors can be loaded

  BitSpan field;
  uint32_t first = 0;
  uint32_t count = 0;
  std::vector<uint32_t> set;

  void start_set(bool all_go_left) {
    set.assign(field.mask() / 32 + set_padding, all_go_left ? ~0U : 0);
  }
  void flip(uint32_t bin) { set[bin / 32] ^= 1U << bin % 32; }
};

inline constexpr size_t route_padding = 16;

// Lists, as offsets from `words`, the rows that go left (or right, if not `left`), and returns how
// many. `offsets` needs `route_padding` spare places. Memory at `words + ahead` is prefetched.
size_t find_rows(const uint64_t* words, size_t rows, const Route& route, bool left, ptrdiff_t ahead,
                 uint32_t* offsets);

}  // namespace hedgerow::kernels
