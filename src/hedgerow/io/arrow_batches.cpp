#include "hedgerow/io/arrow_batches.h"

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "hedgerow/io/arrow_status.h"

namespace hedgerow {
namespace {

constexpr std::string_view activity = "converting to Arrow";

std::shared_ptr<arrow::DataType> arrow_type(const Field& field) {
  switch (field.type) {  // clang-format off
    case Type::empty: return arrow::null();
    case Type::boolean: return arrow::boolean();
    case Type::integer: return arrow::int64();
    case Type::real: return arrow::float64();
    case Type::date: return arrow::date32();
    case Type::timestamp: return arrow::timestamp(field.nanos_per_tick == 1 ? arrow::TimeUnit::NANO : arrow::TimeUnit::MICRO);
    default: return arrow::utf8();
  }  // clang-format on
}

// Appends convert(value) for each value of `column`, read as T.
template <class Builder, class T, class Convert>
std::shared_ptr<arrow::Array> build(const Column& column, const Field& field, Convert convert) {
  Builder builder(arrow_type(field), arrow::default_memory_pool());
  check(builder.Reserve(static_cast<int64_t>(column.rows)), activity);
  for_each_run<T>(column, [&](size_t /*first*/, std::span<T> values) {
    for (const T value : values) {
      if (is_missing(value)) {
        builder.UnsafeAppendNull();
      } else if constexpr (std::is_same_v<Builder, arrow::StringBuilder>) {
        check(builder.Append(convert(value)), activity);
      } else {
        builder.UnsafeAppend(convert(value));
      }
    }
  });
  return check(builder.Finish(), activity);
}

int64_t rescale(int64_t ticks, int64_t from_nanos, int64_t to_nanos) {
  if (from_nanos < to_nanos) return ticks / (to_nanos / from_nanos);
  int64_t result = 0;
  if (__builtin_mul_overflow(ticks, from_nanos / to_nanos, &result)) {
    fail(ErrorKind::data, "a time stamp is too far from 1970 for the unit of its column");
  }
  return result;
}

std::shared_ptr<arrow::Array> arrow_array(const Column& column, const Field& field) {
  switch (field.type) {
    case Type::empty:
      return std::make_shared<arrow::NullArray>(column.rows);
    case Type::boolean:
      return build<arrow::BooleanBuilder, int64_t>(column, field,
                                                   [](int64_t value) { return value != 0; });
    case Type::integer:
      return build<arrow::Int64Builder, int64_t>(column, field, std::identity());
    case Type::real:
      return build<arrow::DoubleBuilder, double>(column, field, std::identity());
    case Type::date:
      return build<arrow::Date32Builder, int64_t>(column, field, [&](int64_t ticks) {
        return static_cast<int32_t>(rescale(ticks, column.nanos_per_tick, nanos_per_day));
      });
    case Type::timestamp:
      return build<arrow::TimestampBuilder, int64_t>(column, field, [&](int64_t ticks) {
        return rescale(ticks, column.nanos_per_tick, field.nanos_per_tick == 1 ? 1 : 1000);
      });
    default:
      return build<arrow::StringBuilder, int64_t>(
          column, field, [&](int64_t code) { return (*column.dictionary)[code]; });
  }
}

}  // namespace

std::shared_ptr<arrow::Schema> arrow_schema(std::span<const Field> fields) {
  arrow::FieldVector result;
  for (const Field& field : fields) result.push_back(arrow::field(field.name, arrow_type(field)));
  return arrow::schema(std::move(result));
}

arrow::RecordBatchVector arrow_batches(const Table& table, Context& context) {
  const auto schema = arrow_schema(table.fields);
  arrow::RecordBatchVector batches(table.batches.size());
  context.parallel_for(batches.size(), [&](size_t b) {
    arrow::ArrayVector arrays;
    for (size_t c = 0; c < table.fields.size(); ++c)
      arrays.push_back(arrow_array(table.batches[b].columns[c], table.fields[c]));
    batches[b] = arrow::RecordBatch::Make(schema, static_cast<int64_t>(table.batches[b].rows),
                                          std::move(arrays));
  });
  return batches;
}

}  // namespace hedgerow
