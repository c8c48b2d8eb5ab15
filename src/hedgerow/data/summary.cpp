#include "hedgerow/data/summary.h"

#include <algorithm>
#include <numeric>

#include "hedgerow/core/text.h"
#include "hedgerow/data/keys.h"
#include "hedgerow/table/cell_text.h"

namespace hedgerow {
namespace {

struct Extent {
  int64_t least = INT64_MAX;
  int64_t greatest = missing_integer;
};

void measure(const Table& piece, size_t c, Extent& extent, ColumnSummary& summary) {
  const bool real = summary.field.type == Type::real;
  for (const Batch& batch : piece.batches) {
    const Column& column = batch.columns[c];
    std::vector<int64_t> keys(column.rows);
    read_keys(column, real ? Domain::real : Domain::integer, 0, keys);
    // The key is spelt from its row, since the keys of far-off times are clamped.
    const auto spell = [&](size_t row) {
      const std::vector<uint32_t> only = {static_cast<uint32_t>(row)};
      return std::string((*as_text(column.take(only)).dictionary)[0]);
    };
    size_t least = SIZE_MAX;
    size_t greatest = SIZE_MAX;
    for (size_t row = 0; row < keys.size(); ++row) {
      if (is_missing(keys[row])) {
        ++summary.missing;
        continue;
      }
      if (keys[row] <= extent.least) extent.least = keys[least = row];
      if (keys[row] > extent.greatest) extent.greatest = keys[greatest = row];
    }
    if (column.type == Type::text) continue;
    if (least != SIZE_MAX) summary.least = spell(least);
    if (greatest != SIZE_MAX) summary.greatest = spell(greatest);
  }
}

}  // namespace

Summary summarise(const Dataset& data, Context& context) {
  Summary summary{0, data.source().notes(), std::vector<ColumnSummary>(data.names().size())};
  std::vector<Extent> extents(summary.columns.size());
  std::vector<LevelCounts> counts(summary.columns.size());
  std::vector<size_t> columns(summary.columns.size());
  std::iota(columns.begin(), columns.end(), 0);
  data.source().scan(data.source().all_columns(), context, [&](const Table& piece) {
    summary.rows += piece.rows();
    context.parallel_for(columns.size(), [&](size_t c) {
      summary.columns[c].field = piece.fields[c];
      measure(piece, c, extents[c], summary.columns[c]);
    });
    count_levels(piece, columns, counts, context);
  });
  for (size_t c = 0; c < columns.size(); ++c) {
    std::vector<Level> levels = counts[c].sorted();
    summary.columns[c].levels = levels.size();
    levels.resize(std::min<size_t>(levels.size(), 3));
    summary.columns[c].commonest = std::move(levels);
  }
  return summary;
}

}  // namespace hedgerow
