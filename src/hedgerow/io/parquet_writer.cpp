#include "hedgerow/io/parquet_writer.h"

#include <arrow/record_batch.h>
#include <parquet/arrow/writer.h>

#include "hedgerow/io/arrow_batches.h"
#include "hedgerow/io/arrow_output.h"
#include "hedgerow/io/arrow_status.h"

namespace hedgerow {
namespace {

class ParquetWriter : public TableWriter {
 public:
  explicit ParquetWriter(const std::string& path)
      : name_(quote(path)), output_(std::make_shared<ArrowOutput>(path)) {}

  void write(const Table& table, Context& context) override {
    if (!writer_) {
      parquet::WriterProperties::Builder properties;
      properties.compression(arrow::Compression::SNAPPY)->enable_page_checksum();
      // Row groups of about eight million cells, which is what a reader takes at a time.
      properties.max_row_group_length(
          std::clamp<int64_t>((1 << 23) / (std::ssize(table.fields) + 1), 1 << 12, 1 << 20));
      writer_ = check(parquet::arrow::FileWriter::Open(*arrow_schema(table.fields),
                                                       arrow::default_memory_pool(), output_,
                                                       properties.build()),
                      name_);
    }
    for (const auto& batch : arrow_batches(table, context)) {
      context.check_interrupt();
      check(writer_->WriteRecordBatch(*batch), name_);
    }
  }

  void finish() override {
    check(writer_->Close(), name_);
    output_->commit();
  }

 private:
  std::string name_;
  std::shared_ptr<ArrowOutput> output_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
};

}  // namespace

std::unique_ptr<TableWriter> parquet_writer(const std::string& path) {
  return std::make_unique<ParquetWriter>(path);
}

}  // namespace hedgerow
