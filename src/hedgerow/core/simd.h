#pragma once

#include <string_view>

namespace hedgerow {

// Caps the kernels' instruction set at "scalar", "avx2" or "avx512". No result depends on it.
void limit_simd(std::string_view name);

// Applies HEDGEROW_SIMD, once per process.
void apply_simd_environment();

}  // namespace hedgerow
