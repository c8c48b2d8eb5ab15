#pragma once

#include <cstdint>
#include <vector>

#include "hedgerow/table/table.h"

namespace hedgerow {

enum class EmptyText : uint8_t { is_missing, is_a_value };

// A hash of each row's values alone: not of their storage, nor of where the row stands.
std::vector<uint64_t> hash_rows(const Batch& batch, uint64_t seed,
                                EmptyText empty = EmptyText::is_missing);

}  // namespace hedgerow
