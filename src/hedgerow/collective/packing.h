// Integers as they travel between ranks. Histograms hold small sums, and deep nodes' mostly zeros.
// So after the count of values, each run of 64 is a mask of those that are not zero, the width in
// bytes of the widest, and then those values at that width. Eight bytes of padding end the whole.
#pragma once

#include <string>
#include <string_view>

#include "hedgerow/collective/collective.h"

namespace hedgerow {

size_t count_values(Collective::Parts parts);

std::string pack(Collective::Parts parts);

// Combines packed values with `parts`. False if they were packed from parts of other sizes.
[[nodiscard]] bool merge_packed(std::string_view packed, Collective::Parts parts,
                                Collective::Operation operation);

}  // namespace hedgerow
