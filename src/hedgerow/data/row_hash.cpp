#include "hedgerow/data/row_hash.h"

#include <cmath>

#include "hedgerow/core/hash.h"
#include "hedgerow/data/keys.h"

namespace hedgerow {
namespace {

// A whole real is identified as the equal integer is, and empty text as missing.
std::vector<int64_t> identities(const Column& column) {
  std::vector<int64_t> keys(column.rows);
  read_keys(column, Domain::integer, 0, keys);
  if (column.type == Type::text) {
    for (int64_t& key : keys) {
      const std::string_view text = is_missing(key) ? "" : (*column.dictionary)[key];
      key = text.empty() ? missing_integer : static_cast<int64_t>(hash_bytes(text));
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

std::vector<uint64_t> hash_rows(const Batch& batch, uint64_t seed) {
  std::vector<uint64_t> hashes(batch.rows, hash_combine(0, seed));
  for (const Column& column : batch.columns) {
    const std::vector<int64_t> keys = identities(column);
    for (size_t row = 0; row < batch.rows; ++row)
      hashes[row] = hash_combine(hashes[row], keys[row]);
  }
  return hashes;
}

}  // namespace hedgerow
