#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hedgerow/core/context.h"
#include "hedgerow/core/range.h"
#include "hedgerow/table/column.h"

namespace hedgerow {

// Readers cut their input into batches of about this many rows: the unit of parallel work.
inline constexpr size_t batch_rows = size_t{1} << 16;

struct Field {
  std::string name;
  Type type = Type::empty;  // a batch's own column may be narrower: empty, or integer for real
  int64_t nanos_per_tick = nanos_per_day;  // the finest unit of its columns, if they are times
  std::string reading;                     // how its text was understood, where there was a choice
  bool is_single_precision = false;        // stored as float32, or less
  bool is_list = false;                    // see list_values

  // Widens this to hold the values that `source` has for it too, or fails.
  void absorb(const Field& other, std::string_view source);
};

// A field of lists has columns of text, whose "levels" are the lists: eight bytes for each value.
Column list_values(std::string_view bytes, Type type);

// The name of a column that came without one: x0, x1, ...
std::string positional_name(size_t index);
std::optional<size_t> position_in_name(std::string_view name);

struct Batch {
  size_t rows = 0;
  std::vector<Column> columns;
  std::string source;      // the file that the rows came from, if any
  uint64_t first_row = 0;  // how many rows of that source come before them

  // "'flights.csv', row 12", for errors.
  std::string locate(size_t row) const;

  // Of its values, as they are held.
  uint64_t bytes() const;

  Batch slice(size_t first, size_t count) const;
  Batch take(std::span<const uint32_t> kept) const;
};

// Consecutive rows of one batch.
struct RowRun {
  size_t batch = 0;
  size_t first = 0;
  size_t count = 0;
  uint64_t position = 0;  // of the first, in the whole table
};

// Rows in memory, as compact columns.
struct Table {
  std::vector<Field> fields;
  std::vector<Batch> batches;

  uint64_t rows() const;

  // The position of each batch's first row, followed by the total.
  std::vector<uint64_t> batch_offsets() const;

  // All the rows, in order, in runs of at most `most`.
  std::vector<RowRun> runs(size_t most) const;

  // One column's numbers, across all the batches.
  std::vector<double> reals(size_t column) const;

  // Makes a field real if any of its columns is, as unsigned integers past 2^63 are.
  void widen_fields();

  // The rows of `range` that there are, without a copy unless they are sparse.
  Table slice(Range range) const;

  // One column, across all the batches.
  Column concatenate(size_t column) const;

  // The rows that `choose` lists for each batch. Batches that are kept whole are not copied.
  Table filter(Context& context,
               const std::function<std::vector<uint32_t>(size_t batch)>& choose) const;
};

// The position in `available` of each of `wanted`. The error lists every name that is absent.
std::vector<size_t> find_columns(std::span<const std::string> available,
                                 std::span<const std::string> wanted, std::string_view source);

// Fails, saying that `holder` holds only numbers, unless the fields are numeric.
void require_numbers(std::span<const Field> fields, std::string_view holder);

// Fails if a name occurs twice.
void require_distinct_names(std::span<const std::string> names, std::string_view source);

}  // namespace hedgerow
