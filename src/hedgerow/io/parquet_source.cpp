#include "hedgerow/io/parquet_source.h"

#include <arrow/chunked_array.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "hedgerow/io/arrow_columns.h"
#include "hedgerow/io/arrow_status.h"

namespace hedgerow {
namespace {

struct ParquetFile {
  File file;
  std::shared_ptr<parquet::FileMetaData> metadata;
  std::shared_ptr<arrow::Schema> schema;
};

// Text that is dictionary-encoded on disk stays so. Where the writer gave up on the dictionary,
// Arrow would build one that grows with every batch.
bool is_small_dictionary(const parquet::ColumnChunkMetaData& chunk) {
  return chunk.type() == parquet::Type::BYTE_ARRAY && chunk.has_dictionary_page() &&
         chunk.total_uncompressed_size() < 4 * chunk.num_values();
}

std::unique_ptr<parquet::arrow::FileReader> open_reader(
    const File& file, const std::shared_ptr<parquet::FileMetaData>& metadata, int row_group) {
  parquet::ReaderProperties properties;
  properties.set_page_checksum_verification(true);
  properties.enable_buffered_stream();
  properties.set_buffer_size(size_t{1} << 20);
  parquet::ArrowReaderProperties arrow_properties(/*use_threads=*/false);
  arrow_properties.set_pre_buffer(false);
  arrow_properties.set_batch_size(batch_rows);
  if (metadata) {
    const auto group = metadata->RowGroup(row_group);
    for (int leaf = 0; leaf < group->num_columns(); ++leaf) {
      arrow_properties.set_read_dictionary(leaf, is_small_dictionary(*group->ColumnChunk(leaf)));
    }
  }
  parquet::arrow::FileReaderBuilder builder;
  check(builder.Open(file.open(), properties, metadata), quote(file.name()));
  return check(builder.properties(arrow_properties)->Build(), quote(file.name()));
}

void add_leaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const auto& child : field.children) add_leaves(child, leaves);
}

// One row group, and the batches of a piece that it fills.
struct RowGroup {
  const ParquetFile* part;
  int index;
  size_t first_batch;
  size_t end_batch;
};

void read_column(parquet::arrow::FileReader& reader, const RowGroup& group, size_t c, Table& table,
                 Context& context) {
  const std::string& name = table.fields[c].name;
  const int field = group.part->schema->GetFieldIndex(name);
  const auto batches = std::span(table.batches).first(group.end_batch).subspan(group.first_batch);
  if (field < 0) {
    for (Batch& batch : batches) batch.columns[c] = Column::missing(batch.rows);
    return;
  }
  const std::string where =
      fmt::format("column {} of {}", quote(name), quote(group.part->file.name()));
  std::vector<int> leaves;
  add_leaves(reader.manifest().schema_fields[field], leaves);
  const auto stream = check(reader.GetRecordBatchReader({group.index}, leaves), where);
  ArrowConverter converter(where, false);
  for (Batch& batch : batches) {
    context.check_interrupt();
    const auto next = check(stream->Next(), where);
    if (!next || static_cast<size_t>(next->num_rows()) != batch.rows) {
      fail(ErrorKind::data, "{} does not have the rows that the file declares", where);
    }
    batch.columns[c] = converter.convert(next->column(0));
  }
}

void read_row_groups(std::span<const RowGroup> groups, Table& table, Context& context) {
  // Few row groups are shared out by column as well.
  const size_t columns = table.fields.size();
  const size_t shares =
      std::min(columns, 4 * context.threads() / std::max<size_t>(groups.size(), 1) + 1);
  context.parallel_for(groups.size() * shares, [&](size_t task) {
    const RowGroup& group = groups[task / shares];
    try {
      const auto reader = open_reader(group.part->file, group.part->metadata, group.index);
      for (size_t c = task % shares; c < columns; c += shares) {
        read_column(*reader, group, c, table, context);
      }
    } catch (const parquet::ParquetException& error) {
      fail(ErrorKind::data, "{}: {}", quote(group.part->file.name()), printable(error.what()));
    }
  });
  table.widen_fields();
}

class ParquetSource : public Source {
 public:
  ParquetSource(std::vector<File> files, std::string description) {
    description_ = std::move(description);
    std::unordered_set<std::string> known;
    for (File& file : files) {
      const auto reader = open_reader(file, nullptr, 0);
      std::shared_ptr<arrow::Schema> schema;
      check(reader->GetSchema(&schema), quote(file.name()));
      require_distinct_names(schema->field_names(), quote(file.name()));
      const auto index = pandas_index_columns(*schema);
      for (const std::string& name : schema->field_names()) {
        if (std::ranges::count(index, name) == 0 && known.insert(name).second)
          names_.push_back(name);
      }
      parts_.push_back({std::move(file), reader->parquet_reader()->metadata(), schema});
      rows_ += parts_.back().metadata->num_rows();
    }
  }

  void scan(Request request, Context& context, const Sink& sink) const override {
    Table piece;
    for (const ColumnRequest& column : request)
      piece.fields.push_back(field_named(names_[column.index]));
    std::vector<RowGroup> groups;
    uint64_t rows_done = 0;
    uint64_t piece_rows = 0;
    const auto deliver = [&] {
      read_row_groups(std::exchange(groups, {}), piece, context);
      rows_done += std::exchange(piece_rows, 0);
      context.report({"reading", rows_done, rows_, {}});
      sink({piece.fields, std::exchange(piece.batches, {})});
    };
    const uint64_t cells_per_piece = context.threads() << 23;
    for (const ParquetFile& part : parts_) {
      uint64_t first_row = 0;
      for (int g = 0; g < part.metadata->num_row_groups(); ++g) {
        if (piece_rows * request.size() >= cells_per_piece) deliver();
        const int64_t rows = part.metadata->RowGroup(g)->num_rows();
        if (rows < 0 || rows > int64_t{1} << 34) {
          fail(ErrorKind::data, "{} declares a row group of {} rows", quote(part.file.name()),
               rows);
        }
        const size_t first_batch = piece.batches.size();
        for (int64_t first = 0; first < rows; first += batch_rows) {
          piece.batches.push_back({std::min<size_t>(batch_rows, rows - first),
                                   std::vector<Column>(request.size()), part.file.name(),
                                   first_row + first});
        }
        if (rows > 0) groups.push_back({&part, g, first_batch, piece.batches.size()});
        first_row += rows;
        piece_rows += rows;
      }
    }
    deliver();
  }

 private:
  // pandas stores an unnamed index as a column of this name.
  static std::vector<std::string> pandas_index_columns(const arrow::Schema& schema) {
    std::vector<std::string> names = schema.field_names();
    std::erase_if(names,
                  [](const std::string& name) { return !name.starts_with("__index_level_"); });
    return names;
  }

  Field field_named(const std::string& name) const {
    Field result{name, Type::empty};
    for (const ParquetFile& part : parts_) {
      const auto field = part.schema->GetFieldByName(name);
      if (!field) continue;
      const auto [own_name, type, tick] = field_of(*field, quote(part.file.name()));
      result.nanos_per_tick = std::min(result.nanos_per_tick, tick);
      const auto common = common_type(result.type, type);
      if (!common) {
        fail(ErrorKind::data, "column {} is {} in {} but {} in an earlier file", quote(name),
             type_name(type), quote(part.file.name()), type_name(result.type));
      }
      result.type = *common;
    }
    return result;
  }

  std::vector<ParquetFile> parts_;
  uint64_t rows_ = 0;
};

}  // namespace

std::shared_ptr<Source> open_parquet(std::vector<File> files, std::string description) {
  return std::make_shared<ParquetSource>(std::move(files), std::move(description));
}

}  // namespace hedgerow
