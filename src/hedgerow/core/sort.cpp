#include "hedgerow/core/sort.h"

#include <hwy/contrib/sort/vqsort.h>
#include <hwy/targets.h>

#include <algorithm>
#include <utility>

namespace hedgerow {
namespace {

// It owns some scratch memory.
const hwy::Sorter& sorter() {
  thread_local const hwy::Sorter own;
  return own;
}

}  // namespace

void sort_keys(std::span<uint64_t> keys) {
  sorter()(keys.data(), keys.size(), hwy::SortAscending());
}

void sort_keys(std::span<WideKey> keys) {
  // Highway's scalar target aborts on keys of 128 bits.
  if ((hwy::SupportedTargets() & ~(HWY_SCALAR | HWY_EMU128)) == 0) {
    std::ranges::sort(keys, {}, [](const WideKey& key) { return std::pair(key.high, key.low); });
    return;
  }
  sorter()(reinterpret_cast<hwy::uint128_t*>(keys.data()), keys.size(), hwy::SortAscending());
}

}  // namespace hedgerow
