#pragma once

#include <string>
#include <vector>

#include "hedgerow/formula/encoder.h"

namespace hedgerow {

// Each factor of the formula once, as a network takes it: the group "numbers", standardised and
// with zero for missing; the group "ids", with the last id for unknown; and "label". Those that
// would be empty are left out.
Dataset network_inputs(const Encoder& encoder, const Dataset& data);

// The name and the number of ids of each column of "ids".
std::vector<std::pair<std::string, size_t>> cardinalities(const Encoder& encoder);

}  // namespace hedgerow
