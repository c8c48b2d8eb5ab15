// HDF5's shuffle filter: all the elements' first bytes, then all their second bytes, and so on.
// Bytes left over from whole elements stay at the end.
#pragma once

#include <cstddef>
#include <span>

namespace hedgerow::hdf5 {

void shuffle_bytes(std::span<const std::byte> in, size_t element_size, std::byte* out);
void unshuffle_bytes(std::span<const std::byte> in, size_t element_size, std::byte* out);

}  // namespace hedgerow::hdf5
