#include "hedgerow/data/row_hash.h"

#include <cmath>

#include "hedgerow/core/hash.h"
#include "hedgerow/data/keys.h"

namespace hedgerow {
namespace {

// A whole real is identified as the equal integer is.
std::vector<int64_t> identities(const Column& column, EmptyText empty) {
  std::vector<int64_t> keys(column.rows);
  read_keys(column, Domain::integer, 0, keys);
  if (column.type == Type::text) {
    for (int64_t& key : keys) {
      if (is_missing(key)) continue;
      const std::string_view text = (*column.dictionary)[key];
      key = text.empty() && empty == EmptyText::is_missing ? missing_integer
                                                           : static_cast<int64_t>(hash_bytes(text));
    }
  } else if (column.type == Type::real) {
    for_each_run<double>(column, [&](size_t first, std::span<double> values) {
      for (size_t i = 0; i < values.size(); ++i) {
        if (static_cast<double>(keys[first + i]) != values[i])
          keys[first + i] = real_key(values[i]);
      }
    });
  }
  return keys;
}

}  // namespace

// A sum over the values that are not zero, so a sparse column costs only what it stores.
std::vector<uint64_t> hash_rows(const Batch& batch, uint64_t seed, EmptyText empty) {
  std::vector<uint64_t> hashes(batch.rows);
  for (size_t c = 0; c < batch.columns.size(); ++c) {
    const Column& column = batch.columns[c];
    const std::vector<int64_t> keys = identities(column.stored(), empty);
    const uint64_t salt = hash_combine(0, c);
    for (size_t i = 0; i < keys.size(); ++i)
      hashes[column.sparse ? column.positions[i] : i] +=
          keys[i] == 0 ? 0 : hash_combine(salt, keys[i]);
  }
  for (uint64_t& hash : hashes) hash = hash_combine(hash, hash_combine(1, seed));
  return hashes;
}

}  // namespace hedgerow
