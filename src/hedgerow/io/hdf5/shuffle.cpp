#include "hedgerow/io/hdf5/shuffle.h"

#include <cstring>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "hedgerow/io/hdf5/shuffle.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hedgerow::hdf5::HWY_NAMESPACE {
namespace {

// With a constant size, the compiler turns these loops into vector interleaves.
template <class Size>
HWY_NOINLINE void transpose(const std::byte* HWY_RESTRICT in, size_t count, Size size, bool undo,
                            std::byte* HWY_RESTRICT out) {
  if (undo) {
    for (size_t i = 0; i < count; ++i) {
      for (size_t b = 0; b < size; ++b) out[i * size + b] = in[b * count + i];
    }
    return;
  }
#pragma GCC ivdep  // NOLINT(clang-diagnostic-unknown-pragmas)
  for (size_t i = 0; i < count; ++i) {
    for (size_t b = 0; b < size; ++b) out[b * count + i] = in[i * size + b];
  }
}

void rearrange(std::span<const std::byte> in, size_t size, bool undo, std::byte* out) {
  const size_t count = in.size() / size;
  if (size == 2) {
    transpose(in.data(), count, std::integral_constant<size_t, 2>(), undo, out);
  } else if (size == 4) {
    transpose(in.data(), count, std::integral_constant<size_t, 4>(), undo, out);
  } else if (size == 8) {
    transpose(in.data(), count, std::integral_constant<size_t, 8>(), undo, out);
  } else {
    transpose(in.data(), count, size, undo, out);
  }
  std::memcpy(out + count * size, in.data() + count * size, in.size() % size);
}

}  // namespace
}  // namespace hedgerow::hdf5::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::hdf5 {

HWY_EXPORT(rearrange);

void shuffle_bytes(std::span<const std::byte> in, size_t element_size, std::byte* out) {
  HWY_DYNAMIC_DISPATCH(rearrange)(in, element_size, false, out);
}

void unshuffle_bytes(std::span<const std::byte> in, size_t element_size, std::byte* out) {
  HWY_DYNAMIC_DISPATCH(rearrange)(in, element_size, true, out);
}

}  // namespace hedgerow::hdf5
#endif
