#include "hedgerow/collective/packing.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace hedgerow {
namespace {

constexpr size_t run_length = 64;
constexpr size_t word_bytes = sizeof(uint64_t);

uint64_t take_word(std::string_view& bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes.data(), word_bytes);
  bytes.remove_prefix(word_bytes);
  return word;
}

void append_run(std::span<const int64_t> run, std::string& packed) {
  uint64_t words[1 + run_length];
  uint64_t mask = 0;
  size_t count = 1;
  for (size_t i = 0; i < run.size(); ++i) {
    const uint64_t is_kept = run[i] != 0 ? 1 : 0;
    words[count] = run[i];
    count += is_kept;
    mask |= is_kept << i;
  }
  words[0] = mask;
  packed.append(reinterpret_cast<const char*>(words), count * word_bytes);
}

bool merge_run(std::string_view& packed, std::span<int64_t> run, Collective::Operation operation) {
  if (packed.size() < word_bytes) return false;
  uint64_t mask = take_word(packed);
  if (static_cast<size_t>(std::bit_width(mask)) > run.size() ||
      std::popcount(mask) * word_bytes > packed.size()) {
    return false;
  }
  if (operation == Collective::Operation::sum) {
    for (; mask != 0; mask &= mask - 1) {
      int64_t& value = run[std::countr_zero(mask)];
      value = static_cast<int64_t>(static_cast<uint64_t>(value) + take_word(packed));
    }
    return true;
  }
  for (int64_t& value : run) {
    value = std::max(value, (mask & 1) != 0 ? static_cast<int64_t>(take_word(packed)) : 0);
    mask >>= 1;
  }
  return true;
}

}  // namespace

size_t count_values(Collective::Parts parts) {
  size_t count = 0;
  for (const auto part : parts) count += part.size();
  return count;
}

std::string pack(Collective::Parts parts) {
  const uint64_t count = count_values(parts);
  std::string packed(reinterpret_cast<const char*>(&count), word_bytes);
  packed.reserve((1 + count + count / run_length + parts.size()) * word_bytes);
  for (const auto part : parts) {
    for (size_t at = 0; at < part.size(); at += run_length) {
      append_run(part.subspan(at, std::min(run_length, part.size() - at)), packed);
    }
  }
  return packed;
}

bool merge_packed(std::string_view packed, Collective::Parts parts,
                  Collective::Operation operation) {
  if (packed.size() < word_bytes || take_word(packed) != count_values(parts)) return false;
  for (const auto part : parts) {
    for (size_t at = 0; at < part.size(); at += run_length) {
      const auto run = part.subspan(at, std::min(run_length, part.size() - at));
      if (!merge_run(packed, run, operation)) return false;
    }
  }
  return packed.empty();
}

}  // namespace hedgerow
