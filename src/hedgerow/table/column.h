#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "hedgerow/table/dictionary.h"

namespace hedgerow {

// What a column's values mean. `empty` has only missing values, and is compatible with any type.
enum class Type : uint8_t { empty, boolean, integer, real, date, timestamp, text };

std::string_view type_name(Type type);

// How they are held. No result depends on it.
enum class Storage : uint8_t { int8, int16, int32, int64, uint8, uint16, uint32, float32, float64 };

// Calls `visitor` with a zero of the C++ type that `storage` names.
template <class Visitor>
decltype(auto) visit_storage(Storage storage, Visitor&& visitor) {
  switch (storage) {  // clang-format off
    case Storage::int8: return visitor(int8_t{});
    case Storage::int16: return visitor(int16_t{});
    case Storage::int32: return visitor(int32_t{});
    case Storage::int64: return visitor(int64_t{});
    case Storage::uint8: return visitor(uint8_t{});
    case Storage::uint16: return visitor(uint16_t{});
    case Storage::uint32: return visitor(uint32_t{});
    case Storage::float32: return visitor(float{});
    default: return visitor(double{});
  }  // clang-format on
}

template <class T>
constexpr Storage storage_of() {
  constexpr Storage by_size[2][4] = {
      {Storage::uint8, Storage::uint16, Storage::uint32},
      {Storage::int8, Storage::int16, Storage::int32, Storage::int64}};
  static_assert(std::is_signed_v<T> || sizeof(T) < 8);
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Storage::float32 : Storage::float64;
  return by_size[std::is_signed_v<T>][sizeof(T) == 8 ? 3 : sizeof(T) / 2];
}

inline constexpr int64_t missing_integer = INT64_MIN;
inline bool is_missing(int64_t value) { return value == missing_integer; }
inline bool is_missing(double value) { return std::isnan(value); }

inline constexpr int64_t nanos_per_day = 86'400'000'000'000;

// One column of one batch: a cheap, shared view of values that never change.
struct Column {
  Type type = Type::empty;
  Storage storage = Storage::int8;
  bool nullable = false;  // the least value of an integer storage type means missing
  bool sparse = false;    // values exist only at `positions`; every other row is zero
  bool settled = false;   // borrowed, or already counted against a memory budget
  size_t rows = 0;
  const std::byte* data = nullptr;
  ptrdiff_t stride = 0;  // in bytes
  std::span<const uint32_t> positions;
  int64_t nanos_per_tick = 1;                    // dates and time stamps count ticks from 1970
  std::shared_ptr<const Dictionary> dictionary;  // text values are codes into it
  std::shared_ptr<const void> owner;

  // A column whose values are all missing.
  static Column missing(size_t rows);

  static Column constant(double value, size_t rows);

  // Copies values into the narrowest storage that holds them exactly.
  static Column from_integers(std::span<const int64_t> values, Type type = Type::integer);
  static Column from_reals(std::span<const double> values);
  static Column from_codes(std::span<const int64_t> codes,
                           std::shared_ptr<const Dictionary> levels);

  // Borrows numbers that `owner`, or else the caller, keeps alive.
  template <class T>
  static Column view(const T* values, size_t rows, std::shared_ptr<const void> owner = {}) {
    Column column;
    column.type = std::is_same_v<T, bool> ? Type::boolean
                  : std::is_integral_v<T> ? Type::integer
                                          : Type::real;
    column.storage = storage_of<T>();
    column.rows = rows;
    column.data = reinterpret_cast<const std::byte*>(values);
    column.stride = sizeof(T);
    column.owner = std::move(owner);
    return column;
  }

  // Decodes the rows from `first` on. Missing values become NaN or `missing_integer`; a column
  // of type `real` has no integers to give.
  void read(size_t first, std::span<double> out) const;
  void read(size_t first, std::span<int64_t> out) const;

  // One of this column's times, in ticks of `nanos`.
  int64_t ticks_in(int64_t nanos, int64_t ticks) const;

  // The values held in memory, end to end.
  size_t value_size() const {
    return visit_storage(storage, [](auto zero) { return sizeof(zero); });
  }
  size_t value_bytes() const {
    return type == Type::empty ? 0 : value_size() * (sparse ? positions.size() : rows);
  }
  void copy_values(std::byte* out) const;

  // Whether any value is not missing.
  bool has_values() const;

  // The values held in memory, as a dense column: all of them, unless this one is sparse.
  Column stored() const;

  // `count` rows, without a copy unless the column is sparse.
  Column slice(size_t first, size_t count) const;

  // One column of the row-major matrix, `width` wide, that these values make up.
  Column matrix_column(size_t position, size_t width) const;

  // A sparse column of `length` rows that has these values at `at`. `memory` keeps both alive.
  Column scattered(std::span<const uint32_t> at, size_t length,
                   std::shared_ptr<const void> memory) const;

  // The rows at the ascending positions `kept`.
  Column take(std::span<const uint32_t> kept) const;
};

template <class T>
std::vector<T> values_of(const Column& column) {
  std::vector<T> values(column.rows);
  column.read(0, values);
  return values;
}

// Calls visitor(first_row, values) for consecutive runs of a column, decoded as T.
template <class T, class Visitor>
void for_each_run(const Column& column, Visitor&& visitor) {
  constexpr size_t run = 1024;
  T values[run];
  for (size_t first = 0; first < column.rows; first += run) {
    const std::span<T> part(values, std::min(run, column.rows - first));
    column.read(first, part);
    visitor(first, part);
  }
}

}  // namespace hedgerow
