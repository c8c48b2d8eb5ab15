// Hashes that are stored or that shape results: they must never change.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace hedgerow {

// XXH3, 64 bits.
uint64_t hash_bytes(std::string_view bytes);

// XXH3, 128 bits, as 32 hexadecimal digits: fit to name a file, and never to collide.
std::string hash_name(std::string_view bytes);
bool is_hash_name(const std::string& name);

// A name of that form that no one else will choose.
std::string random_name();

// The same hash, of bytes that come in parts.
class Hasher {
 public:
  Hasher();
  void add(std::span<const std::byte> bytes);
  std::string name() const;

 private:
  std::shared_ptr<void> state_;
};

// Folds `value` into `state`, with SplitMix64's finaliser.
constexpr uint64_t hash_combine(uint64_t state, uint64_t value) {
  uint64_t mixed = (state ^ value) + 0x9e3779b97f4a7c15;
  mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
  mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
  return mixed ^ (mixed >> 31);
}

}  // namespace hedgerow
