#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "hedgerow/data/dataset.h"

namespace hedgerow {

// How many partitions a checkpoint of this size should have.
uint64_t preferred_partitions(uint64_t bytes);

// Reads `data` now and keeps it at `level`, unless it is there already. A block that is later
// dropped or damaged is computed again from `data`. Unless the partitions were chosen, there is
// one for each 128 MiB.
Dataset checkpoint(const Dataset& data, std::string_view level, Context& context);

// Known exactly once `data` is a checkpoint.
std::optional<uint64_t> count_nonzeros(const Dataset& data);

}  // namespace hedgerow
