#include "hedgerow/data/dataset.h"

#include <algorithm>
#include <utility>

#include "hedgerow/core/error.h"
#include "hedgerow/core/text.h"
#include "hedgerow/io/memory_source.h"
#include "hedgerow/io/open.h"

namespace hedgerow {
namespace {

// A source with one more column, from memory.
class ExtendedSource : public Source {
 public:
  ExtendedSource(std::shared_ptr<const Source> base, std::string name, Column values)
      : Source(*base), base_(std::move(base)), values_(std::move(values)) {
    names_.push_back(std::move(name));
    require_distinct_names(names_, description_);
  }

  void scan(Request request, Context& context, const Sink& sink) const override {
    uint64_t rows = 0;
    base_->scan(base_request(request), context, [&](Table piece) {
      if (extend(piece, request, rows)) sink(std::move(piece));
    });
    require_rows(rows);
  }

  Table read(Request request, Context& context) const override {
    uint64_t rows = 0;
    Table table = base_->read(base_request(request), context);
    extend(table, request, rows);
    require_rows(rows);
    return table;
  }

 private:
  bool is_own(const ColumnRequest& column) const { return column.index + 1 == names_.size(); }

  std::vector<ColumnRequest> base_request(Request request) const {
    std::vector<ColumnRequest> columns(request.begin(), request.end());
    std::erase_if(columns, [&](const ColumnRequest& column) { return is_own(column); });
    return columns;
  }

  // Fills in the piece that starts at `rows`, and advances that. False if the values ran out.
  bool extend(Table& piece, Request request, uint64_t& rows) const {
    const uint64_t start = std::exchange(rows, rows + piece.rows());
    if (rows > values_.rows) return false;
    for (ptrdiff_t c = 0; c < std::ssize(request); ++c) {
      if (!is_own(request[c])) continue;
      piece.fields.insert(piece.fields.begin() + c, {names_.back(), values_.type});
      uint64_t first = start;
      for (Batch& batch : piece.batches) {
        batch.columns.insert(batch.columns.begin() + c, values_.slice(first, batch.rows));
        first += batch.rows;
      }
    }
    return true;
  }

  void require_rows(uint64_t rows) const {
    if (rows == values_.rows) return;
    fail(ErrorKind::data, "{} has {}, but {} has {}", description_, count_of(rows, "row"),
         quote(names_.back()), count_of(values_.rows, "value"));
  }

  std::shared_ptr<const Source> base_;
  Column values_;
};

}  // namespace

std::vector<ColumnRequest> Dataset::all_columns() const {
  std::vector<ColumnRequest> request;
  for (size_t index = 0; index < names().size(); ++index) request.push_back({index});
  return request;
}

uint64_t Dataset::count_rows(Context& context) const { return source_->read({}, context).rows(); }

Dataset Dataset::with_column(std::string name, const Dataset& values) const {
  if (values.names().size() != 1) {
    fail(ErrorKind::data, "{} must be one column, not {}", quote(name), values.names().size());
  }
  Context context;
  Column column = values.source().read(values.all_columns(), context).concatenate(0);
  Dataset extended = *this;
  extended.source_ = std::make_shared<ExtendedSource>(source_, std::move(name), std::move(column));
  return extended;
}

Dataset read(const std::string& location, const ReadOptions& options) {
  ReadOptions checked = options;
  for (const Option& option : checked.options()) option.check();
  return Dataset(open_source(location, options), options);
}

Dataset from_columns(const std::vector<Column>& columns, std::vector<std::string> names) {
  return Dataset(columns_source(columns, std::move(names)));
}

}  // namespace hedgerow
