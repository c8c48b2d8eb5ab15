#include "hedgerow/io/extended_source.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <utility>

#include "hedgerow/io/arrow/from_columns.h"
#include "hedgerow/io/arrow/status.h"

namespace hedgerow {
namespace {

class ExtendedSource : public Source {
 public:
  ExtendedSource(std::shared_ptr<const Source> base, Extension extension)
      : Source(*base),
        base_(std::move(base)),
        extension_(std::move(extension)),
        base_width_(all_names().size()) {
    for (const Field& field : extension_.fields) names_.push_back(field.name);
    require_distinct_names(names_, description_);
  }

  void scan(Request request, Context& context, const Sink& sink) const override {
    uint64_t rows = 0;
    base_->scan(base_request(request), context,
                [&](Table piece) { sink(filled(std::move(piece), request, rows)); });
    finish(rows);
  }

  Table read(Request request, Context& context) const override {
    uint64_t rows = 0;
    Table table = filled(base_->read(base_request(request), context), request, rows);
    finish(rows);
    return table;
  }

  void scan_arrow(Context& context, const ArrowSink& sink) const override {
    uint64_t rows = 0;
    base_->scan_arrow(context, [&](std::shared_ptr<arrow::RecordBatch> batch,
                                   const std::string& file) {
      for (size_t f = 0; f < extension_.fields.size(); ++f) {
        const Field& field = extension_.fields[f];
        const auto array = arrow_array(extension_.values(f, file, rows, batch->num_rows()), field);
        batch = check(batch->AddColumn(batch->num_columns(), field.name, array), description_);
      }
      rows += batch->num_rows();
      sink(batch, file);
    });
    finish(rows);
  }

  bool is_richer_in_arrow(size_t column) const override {
    return column < base_width_ && base_->is_richer_in_arrow(column);
  }

 private:
  std::vector<ColumnRequest> base_request(Request request) const {
    std::vector<ColumnRequest> columns(request.begin(), request.end());
    std::erase_if(columns,
                  [&](const ColumnRequest& column) { return column.index >= base_width_; });
    return columns;
  }

  // Completes the piece that starts at `rows`, and advances that.
  Table filled(Table piece, Request request, uint64_t& rows) const {
    const std::vector<uint64_t> offsets = piece.batch_offsets();
    for (ptrdiff_t c = 0; c < std::ssize(request); ++c) {
      if (request[c].index < base_width_) continue;
      const size_t field = request[c].index - base_width_;
      Field& added = *piece.fields.insert(piece.fields.begin() + c, extension_.fields[field]);
      const bool as_text = request[c].expect == Expect::verbatim && extension_.texts;
      if (as_text) added.type = Type::text;
      const auto& values = as_text ? extension_.texts : extension_.values;
      for (size_t b = 0; b < piece.batches.size(); ++b) {
        Batch& batch = piece.batches[b];
        batch.columns.insert(batch.columns.begin() + c,
                             values(field, batch.source, rows + offsets[b], batch.rows));
      }
    }
    rows += offsets.back();
    return piece;
  }

  void finish(uint64_t rows) const {
    if (extension_.finish) extension_.finish(rows);
  }

  std::shared_ptr<const Source> base_;
  Extension extension_;
  size_t base_width_;
};

}  // namespace

std::shared_ptr<Source> extend(std::shared_ptr<const Source> base, Extension extension) {
  return std::make_shared<ExtendedSource>(std::move(base), std::move(extension));
}

}  // namespace hedgerow
