#include "hedgerow/io/arrow/writers.h"

#include <arrow/compute/cast.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <parquet/arrow/writer.h>

#include <algorithm>

#include "hedgerow/io/arrow/status.h"

namespace hedgerow {
namespace {

using BatchPointer = std::shared_ptr<arrow::RecordBatch>;

// An IPC file allows a column one dictionary, and batches may each bring their own.
BatchPointer without_dictionaries(BatchPointer batch, std::string_view name) {
  for (int c = 0; c < batch->num_columns(); ++c) {
    const auto field = batch->schema()->field(c);
    if (field->type()->id() != arrow::Type::DICTIONARY) continue;
    const auto type = static_cast<const arrow::DictionaryType&>(*field->type()).value_type();
    batch = check(batch->SetColumn(c, field->WithType(type),
                                   check(arrow::compute::Cast(*batch->column(c), type), name)),
                  name);
  }
  return batch;
}

}  // namespace

void write_parquet(const Source& source, Output& output, Context& context) {
  std::unique_ptr<parquet::arrow::FileWriter> writer;
  source.scan_arrow(context, [&](const BatchPointer& batch, const std::string& /*file*/) {
    context.check_interrupt();
    if (!writer) {
      parquet::WriterProperties::Builder properties;
      properties.compression(arrow::Compression::SNAPPY)->enable_page_checksum();
      // A row group is held in memory until it is whole.
      properties.max_row_group_length(
          std::clamp((1 << 24) / (batch->num_columns() + 1), 1 << 12, 1 << 20));
      // Each column's dictionary takes megabytes to build, and seldom pays for reals.
      for (const auto& field : batch->schema()->fields()) {
        if (batch->num_columns() > 100 && arrow::is_floating(field->type()->id()))
          properties.disable_dictionary(field->name());
      }
      const auto with_schema = parquet::ArrowWriterProperties::Builder().store_schema()->build();
      writer =
          check(parquet::arrow::FileWriter::Open(*batch->schema(), arrow::default_memory_pool(),
                                                 output.stream(), properties.build(), with_schema),
                output.name());
    }
    check(writer->WriteRecordBatch(*batch), output.name());
  });
  check(writer->Close(), output.name());
}

void write_ipc(const Source& source, Output& output, Context& context) {
  std::shared_ptr<arrow::ipc::RecordBatchWriter> writer;
  source.scan_arrow(context, [&](const BatchPointer& given, const std::string& /*file*/) {
    context.check_interrupt();
    const BatchPointer batch = without_dictionaries(given, output.name());
    if (!writer)
      writer = check(arrow::ipc::MakeFileWriter(output.stream(), batch->schema()), output.name());
    check(writer->WriteRecordBatch(*batch), output.name());
  });
  check(writer->Close(), output.name());
}

}  // namespace hedgerow
