// Choosing the rows of a sample.
#pragma once

#include <cstddef>
#include <cstdint>

#include "hedgerow/boost/kernels/words.h"

namespace hedgerow::kernels {

struct Lottery {
  BitSpan id;
  BitSpan sampled;
  uint64_t first_ticket;  // that of the row with the id 0; the others follow in order
};

// Sets each row's bit `sampled` with its own chance, from a hash of its ticket.
void draw(uint64_t* words, const float* chances, size_t rows, const Lottery& lottery);

}  // namespace hedgerow::kernels
