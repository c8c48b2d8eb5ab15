// Hashes that are stored or that shape results: they must never change.
#pragma once

#include <cstdint>
#include <string_view>

namespace hedgerow {

// XXH3, 64 bits.
uint64_t hash_bytes(std::string_view bytes);

// Folds `value` into `state`, with SplitMix64's finaliser.
constexpr uint64_t hash_combine(uint64_t state, uint64_t value) {
  uint64_t mixed = (state ^ value) + 0x9e3779b97f4a7c15;
  mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
  mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
  return mixed ^ (mixed >> 31);
}

}  // namespace hedgerow
