#include "hedgerow/boost/holdout.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "hedgerow/core/error.h"
#include "hedgerow/core/text.h"
#include "hedgerow/data/row_hash.h"

namespace hedgerow {
namespace {

using Hashes = std::vector<std::vector<uint64_t>>;

// For each group of more than `limit` twins on all ranks together, how many of this rank's to hold
// out. Twins are interchangeable, so it does not matter which.
std::map<uint64_t, int64_t> quotas_of_large_groups(const Hashes& hashes, int64_t limit,
                                                   double fraction, Collective& collective) {
  std::vector<int64_t> buckets(size_t{1} << 16);
  for (const auto& batch : hashes) {
    for (const uint64_t hash : batch) ++buckets[hash % buckets.size()];
  }
  collective.sum(buckets);
  std::map<uint64_t, int64_t> counts;
  for (const auto& batch : hashes) {
    for (const uint64_t hash : batch) {
      if (buckets[hash % buckets.size()] > limit) ++counts[hash];
    }
  }

  struct Group {
    uint64_t hash;
    int64_t count;
    uint64_t rank;
  };
  std::vector<Group> own;
  for (const auto& [hash, count] : counts) own.push_back({hash, count, collective.rank()});
  std::map<uint64_t, int64_t> totals;
  std::map<uint64_t, int64_t> on_earlier_ranks;
  for (const Group& group : collective.concatenate(std::move(own))) {
    totals[group.hash] += group.count;
    if (group.rank < collective.rank()) on_earlier_ranks[group.hash] += group.count;
  }
  std::map<uint64_t, int64_t> quotas;
  for (const auto& [hash, total] : totals) {
    if (total > limit)
      quotas[hash] = std::llround(fraction * static_cast<double>(total)) - on_earlier_ranks[hash];
  }
  return quotas;
}

}  // namespace

RowMarks marked_rows(const Table& table, size_t column) {
  const Field& field = table.fields[column];
  if (kind_of(field.type) > Kind::boolean) {
    fail(ErrorKind::data, "the valid column {} is {}; it must be true/false or 1/0",
         quote(field.name), type_name(field.type));
  }
  RowMarks marks;
  for (const Batch& batch : table.batches) {
    std::vector<bool>& held = marks.emplace_back();
    for (const double value : values_of<double>(batch.columns[column])) {
      if (!(value >= 0)) {
        fail(ErrorKind::data, "{}: the valid column {} is {}", batch.locate(held.size()),
             quote(field.name), value < 0 ? "negative" : "missing");
      }
      held.push_back(value > 0);
    }
  }
  return marks;
}

RowMarks hashed_rows(const Table& table, double fraction, int64_t seed, Context& context,
                     Collective& collective) {
  Hashes hashes(table.batches.size());
  context.parallel_for(hashes.size(),
                       [&](size_t b) { hashes[b] = hash_rows(table.batches[b], seed); });

  // A group is large if it would be over a quarter of the smaller side.
  const double share = std::min(fraction, 1 - fraction);
  const auto rows = static_cast<double>(collective.total(static_cast<int64_t>(table.rows())));
  const auto limit = static_cast<int64_t>(std::min(rows, std::max(share * rows / 4, 1 / share)));
  std::map<uint64_t, int64_t> quotas = quotas_of_large_groups(hashes, limit, fraction, collective);

  const auto threshold = static_cast<uint64_t>(fraction * 0x1p64);
  RowMarks marks;
  for (const auto& batch : hashes) {
    std::vector<bool>& held = marks.emplace_back();
    for (const uint64_t hash : batch) {
      const auto quota = quotas.find(hash);
      held.push_back(quota == quotas.end() ? hash < threshold : quota->second-- > 0);
    }
  }
  return marks;
}

Examples hold_out(Examples& train, const RowMarks& marks, Context& context) {
  const auto side = [&](bool held) {
    return train.table.filter(context, [&](size_t b) {
      std::vector<uint32_t> rows;
      for (uint32_t row = 0; row < marks[b].size(); ++row) {
        if (marks[b][row] == held) rows.push_back(row);
      }
      return rows;
    });
  };
  Examples valid{side(true), train.features};
  train.table = side(false);
  return valid;
}

}  // namespace hedgerow
