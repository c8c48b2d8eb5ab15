#include "hedgerow/data/dataset.h"

#include <utility>

#include "hedgerow/core/error.h"
#include "hedgerow/core/text.h"
#include "hedgerow/io/extended_source.h"
#include "hedgerow/io/memory_source.h"
#include "hedgerow/io/open.h"

namespace hedgerow {

uint64_t Dataset::count_rows(Context& context) const { return source_->read({}, context).rows(); }

Dataset Dataset::with_column(const std::string& name, const Dataset& values) const {
  if (values.names().size() != 1)
    fail(ErrorKind::data, "{} must be one column, not {}", quote(name), values.names().size());
  Context context;
  const Column column = values.source().read(values.source().all_columns(), context).concatenate(0);
  Extension extension{{{name, column.type, column.nanos_per_tick}}};
  extension.values = [column](size_t /*field*/, const std::string& /*file*/, uint64_t position,
                              size_t rows) {
    return position + rows <= column.rows ? column.slice(position, rows) : Column::missing(rows);
  };
  extension.finish = [name, count = column.rows, source = source_->description()](uint64_t rows) {
    if (rows != count)
      fail(ErrorKind::data, "{} has {}, but {} has {}", source, count_of(rows, "row"), quote(name),
           count_of(count, "value"));
  };
  Dataset extended = *this;
  extended.source_ = extend(source_, std::move(extension));
  return extended;
}

Dataset read(Listing files, ReadOptions options, Context& context) {
  for (const Option& option : options.options()) option.check();
  return Dataset(open_source(std::move(files), options, context), options);
}

Dataset read(const std::string& location, const ReadOptions& options) {
  Context context;
  return read(list_files(location), options, context);
}

Dataset from_columns(const std::vector<Column>& columns, std::vector<std::string> names) {
  return Dataset(columns_source(columns, std::move(names)));
}

}  // namespace hedgerow
