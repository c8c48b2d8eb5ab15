// Record batches, in memory or in IPC files.
#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>

#include <utility>

#include "hedgerow/io/arrow/part.h"
#include "hedgerow/io/arrow/sources.h"
#include "hedgerow/io/arrow/status.h"
#include "hedgerow/io/memory_source.h"

namespace hedgerow {
namespace {

class MemoryPart : public ArrowPart {
 public:
  // Bytes from a file are not trusted until checked.
  MemoryPart(arrow::RecordBatchReader& reader, std::string from_file) {
    file = std::move(from_file);
    schema = reader.schema();
    const std::string source = file.empty() ? "the data" : quote(file);
    uint64_t first_row = 0;
    for (const auto& batch : check(reader.ToRecordBatches(), source)) {
      if (!file.empty()) check(batch->ValidateFull(), source);
      for (int64_t first = 0; first < batch->num_rows(); first += batch_rows) {
        // A group has many batches, so that a dictionary they share is converted once.
        if (slices_.size() % 32 == 0)
          groups.push_back({static_cast<int>(slices_.size()), first_row, {}});
        first_row += groups.back().batch_sizes.emplace_back(
            slices_.emplace_back(batch->Slice(first, batch_rows))->num_rows());
      }
    }
  }

  FieldReader open(const Group& group, bool /*keep_codes*/) const override {
    return [this, &group](int field, const ArraySink& sink) {
      for (size_t b = 0; b < group.batch_sizes.size(); ++b)
        sink(slices_[group.index + b]->column(field));
    };
  }

 private:
  arrow::RecordBatchVector slices_;
};

arrow::ipc::IpcReadOptions ipc_options(std::vector<int> fields = {}) {
  auto options = arrow::ipc::IpcReadOptions::Defaults();
  options.use_threads = false;
  options.included_fields = std::move(fields);
  return options;
}

class IpcFilePart : public ArrowPart {
 public:
  explicit IpcFilePart(File input) : input_(std::move(input)), source_(quote(input_.name())) {
    file = input_.name();
    schema = open_reader({})->schema();
    const auto reader = open_reader(std::vector<int>(std::min(1, schema->num_fields()), 0));
    uint64_t first_row = 0;
    for (int index = 0; index < reader->num_record_batches(); ++index) {
      const int64_t rows = check(reader->ReadRecordBatch(index), source_)->num_rows();
      add_group(index, std::exchange(first_row, first_row + rows), rows);
    }
  }

  FieldReader open(const Group& group, bool /*keep_codes*/) const override {
    const auto batch = check(open_reader({})->ReadRecordBatch(group.index), source_);
    return [this, batch, &group](int field, const ArraySink& sink) {
      const auto array = batch->column(field);
      check(array->ValidateFull(), source_);
      for (size_t b = 0; b < group.batch_sizes.size(); ++b)
        sink(array->Slice(static_cast<int64_t>(b * batch_rows), batch_rows));
    };
  }

 private:
  std::shared_ptr<arrow::ipc::RecordBatchFileReader> open_reader(std::vector<int> fields) const {
    return check(
        arrow::ipc::RecordBatchFileReader::Open(input_.open(), ipc_options(std::move(fields))),
        source_);
  }

  File input_;
  std::string source_;
};

}  // namespace

std::shared_ptr<Source> open_ipc(std::span<const File> files, std::string description) {
  std::vector<std::shared_ptr<const ArrowPart>> parts;
  for (const File& file : files) {
    if (file.peek(0, 6) == "ARROW1") {
      parts.push_back(std::make_shared<IpcFilePart>(file));
      continue;
    }
    const auto reader = arrow::ipc::RecordBatchStreamReader::Open(file.open(), ipc_options());
    parts.push_back(std::make_shared<MemoryPart>(*check(reader, quote(file.name())), file.name()));
  }
  return parts_source(std::move(parts), std::move(description));
}

std::shared_ptr<Source> import_stream(ArrowArrayStream* stream) {
  const auto reader = check(arrow::ImportRecordBatchReader(stream), "the data");
  const auto part = std::make_shared<MemoryPart>(*reader, "");
  part->is_borrowed = true;
  return parts_source({part}, "the data");
}

std::shared_ptr<Source> drain_stream(ArrowArrayStream* stream, Context& context) {
  const auto reader = check(arrow::ImportRecordBatchReader(stream), "the data");
  Table table;
  for (bool has_ended = false;;) {
    arrow::RecordBatchVector wave;
    while (!has_ended && wave.size() < context.threads()) {
      auto batch = check(reader->Next(), "the data");
      has_ended = batch == nullptr;
      if (batch) wave.push_back(std::move(batch));
    }
    const auto batches = check(arrow::RecordBatchReader::Make(wave, reader->schema()), "the data");
    const auto source = parts_source({std::make_shared<MemoryPart>(*batches, "")}, "the data");
    Table piece = source->read(source->all_columns(), context);
    const uint64_t rows_before = table.rows();
    for (Batch& batch : piece.batches) {
      batch.first_row += rows_before;
      table.batches.push_back(std::move(batch));
    }
    if (!has_ended) continue;
    table.fields = std::move(piece.fields);
    table.widen_fields();
    return table_source(std::move(table), source->groups());
  }
}

void export_stream(const Source& source, Context& context, ArrowArrayStream* stream) {
  arrow::RecordBatchVector batches;
  source.scan_arrow(
      context, [&](const auto& batch, const std::string& /*file*/) { batches.push_back(batch); });
  const auto reader =
      check(arrow::RecordBatchReader::Make(std::move(batches)), source.description());
  check(arrow::ExportRecordBatchReader(reader, stream), source.description());
}

}  // namespace hedgerow
