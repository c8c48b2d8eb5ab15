#include "hedgerow/io/arrow_source.h"

#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <utility>

#include "hedgerow/io/arrow_columns.h"
#include "hedgerow/io/arrow_status.h"

namespace hedgerow {
namespace {

class ArrowSource : public Source {
 public:
  explicit ArrowSource(ArrowArrayStream* stream) {
    const auto reader = check(arrow::ImportRecordBatchReader(stream), description_);
    schema_ = reader->schema();
    names_ = schema_->field_names();
    require_distinct_names(names_, description_);
    for (const auto& batch : check(reader->ToRecordBatches(), description_)) {
      for (int64_t first = 0; first < batch->num_rows(); first += batch_rows) {
        slices_.push_back(batch->Slice(first, batch_rows));
      }
    }
  }

  void scan(Request request, Context& context, const Sink& sink) const override {
    Table table;
    for (const ColumnRequest& column : request) {
      const arrow::Field& field = *schema_->field(static_cast<int>(column.index));
      table.fields.push_back(field_of(field, description_));
    }
    uint64_t first_row = 0;
    for (const auto& slice : slices_) {
      const size_t rows = slice->num_rows();
      table.batches.push_back({rows, std::vector<Column>(request.size()), {}, first_row});
      first_row += rows;
    }
    // A task takes a run of batches, so that it converts a dictionary they share only once.
    constexpr size_t run = 32;
    const size_t runs = (slices_.size() + run - 1) / run;
    context.parallel_for(runs * request.size(), [&](size_t task) {
      const size_t c = task / runs;
      ArrowConverter converter("column " + quote(table.fields[c].name), true);
      const size_t first = task % runs * run;
      for (size_t b = first; b < std::min(first + run, slices_.size()); ++b) {
        const auto array = slices_[b]->column(static_cast<int>(request[c].index));
        table.batches[b].columns[c] = converter.convert(array);
      }
    });
    table.widen_fields();
    sink(std::move(table));
  }

 private:
  std::shared_ptr<arrow::Schema> schema_;
  arrow::RecordBatchVector slices_;
};

}  // namespace

std::shared_ptr<Source> arrow_source(ArrowArrayStream* stream) {
  return std::make_shared<ArrowSource>(stream);
}

}  // namespace hedgerow
