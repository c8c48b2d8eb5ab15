#include "hedgerow/collective/packing.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace hedgerow {
namespace {

constexpr size_t run_length = 64;
constexpr size_t word_bytes = sizeof(uint64_t);
constexpr size_t header_bytes = word_bytes + 1;

static_assert(std::endian::native == std::endian::little);

// Up to eight bytes of a signed value. The padding at a message's end lets it read all eight.
int64_t take_value(std::string_view& bytes, size_t width = word_bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes.data(), word_bytes);
  bytes.remove_prefix(width);
  const size_t unused_bits = 8 * (word_bytes - width);
  return static_cast<int64_t>(word << unused_bits) >> unused_bits;
}

void append_run(std::span<const int64_t> run, std::string& packed) {
  uint64_t mask = 0;
  uint64_t magnitudes = 0;
  for (size_t i = 0; i < run.size(); ++i) {
    mask |= static_cast<uint64_t>(run[i] != 0) << i;
    magnitudes |= run[i] ^ (run[i] >> 63);
  }
  const size_t width = std::bit_width(magnitudes) / 8 + 1;
  char bytes[header_bytes + run_length * word_bytes];
  std::memcpy(bytes, &mask, word_bytes);
  bytes[word_bytes] = static_cast<char>(width);
  size_t size = header_bytes;
  for (; mask != 0; mask &= mask - 1, size += width)
    std::memcpy(bytes + size, &run[std::countr_zero(mask)], word_bytes);
  packed.append(bytes, size);
}

bool merge_run(std::string_view& packed, std::span<int64_t> run, Collective::Operation operation) {
  if (packed.size() < header_bytes + word_bytes) return false;
  auto mask = static_cast<uint64_t>(take_value(packed));
  const auto width = static_cast<size_t>(take_value(packed, 1));
  if (static_cast<size_t>(std::bit_width(mask)) > run.size() || width < 1 || width > word_bytes ||
      std::popcount(mask) * width + word_bytes > packed.size()) {
    return false;
  }
  if (operation == Collective::Operation::sum) {
    for (; mask != 0; mask &= mask - 1) {
      int64_t& value = run[std::countr_zero(mask)];
      value = static_cast<int64_t>(static_cast<uint64_t>(value) + take_value(packed, width));
    }
    return true;
  }
  for (int64_t& value : run) {
    value = std::max(value, (mask & 1) != 0 ? take_value(packed, width) : 0);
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
  for (const auto part : parts) {
    for (size_t at = 0; at < part.size(); at += run_length) {
      append_run(part.subspan(at, std::min(run_length, part.size() - at)), packed);
    }
  }
  packed.append(word_bytes, '\0');
  return packed;
}

bool merge_packed(std::string_view packed, Collective::Parts parts,
                  Collective::Operation operation) {
  if (packed.size() < word_bytes || std::cmp_not_equal(take_value(packed), count_values(parts)))
    return false;
  for (const auto part : parts) {
    for (size_t at = 0; at < part.size(); at += run_length) {
      const auto run = part.subspan(at, std::min(run_length, part.size() - at));
      if (!merge_run(packed, run, operation)) return false;
    }
  }
  return packed.size() == word_bytes;
}

}  // namespace hedgerow
