#include "hedgerow/core/simd.h"

#include <hwy/targets.h>

#include <cstdlib>

#include "hedgerow/core/error.h"
#include "hedgerow/core/text.h"

namespace hedgerow {

void limit_simd(std::string_view name) {
  // Highway gives better targets lower bits.
  if (name == "scalar") {
    hwy::DisableTargets(HWY_EMU128 - 1);
  } else if (name == "avx2") {
    hwy::DisableTargets(HWY_AVX2 - 1);
  } else if (name == "avx512") {
    hwy::DisableTargets(0);
  } else {
    fail(ErrorKind::usage, "HEDGEROW_SIMD must be scalar, avx2 or avx512, not {}", quote(name));
  }
}

void apply_simd_environment() {
  [[maybe_unused]] static const bool applied = [] {
    const char* name = std::getenv("HEDGEROW_SIMD");
    if (name != nullptr && *name != '\0') limit_simd(name);
    return true;
  }();
}

}  // namespace hedgerow
