#include "hedgerow/io/source.h"

#include <utility>

#include "hedgerow/io/arrow/from_columns.h"

namespace hedgerow {

Table select_columns(const Table& table, Request request) {
  Table chosen;
  for (const ColumnRequest& column : request) chosen.fields.push_back(table.fields[column.index]);
  for (const Batch& batch : table.batches) {
    Batch& out = chosen.batches.emplace_back(Batch{batch.rows, {}, batch.source, batch.first_row});
    out.columns.reserve(request.size());
    for (const ColumnRequest& column : request) out.columns.push_back(batch.columns[column.index]);
  }
  return chosen;
}

std::vector<size_t> Source::find(std::span<const std::string> wanted) const {
  return find_columns(names_, wanted, description_);
}

std::vector<ColumnRequest> Source::all_columns() const {
  std::vector<ColumnRequest> request;
  for (size_t index = 0; index < names_.size(); ++index) request.push_back({index});
  return request;
}

Table Source::read(Request request, Context& context) const {
  Table table;
  scan(request, context, [&](Table piece) {
    table.fields = std::move(piece.fields);
    for (Batch& batch : piece.batches) table.batches.push_back(std::move(batch));
  });
  return table;
}

void Source::scan_arrow(Context& context, const ArrowSink& sink) const {
  scan(all_columns(), context, [&](const Table& piece) { to_arrow(piece, context, sink); });
}

void Source::add_group(std::string name, std::span<const std::string> members) {
  groups_.push_back({std::move(name), {names_.size(), names_.size() + members.size()}});
  names_.insert(names_.end(), members.begin(), members.end());
}

}  // namespace hedgerow
