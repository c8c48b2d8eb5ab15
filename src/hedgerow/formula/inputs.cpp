#include "hedgerow/formula/inputs.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "hedgerow/core/error.h"
#include "hedgerow/core/portable_math.h"
#include "hedgerow/core/text.h"
#include "hedgerow/table/cell_text.h"

namespace hedgerow {
namespace {

bool can_stand_for(Kind given, Kind fitted) {
  const auto is_numeric = [](Kind kind) { return kind == Kind::number || kind == Kind::boolean; };
  return given == fitted || given == Kind::unknown || fitted == Kind::unknown ||
         fitted == Kind::text || (is_numeric(given) && is_numeric(fitted));
}

Expect expectation(Kind kind) {
  if (kind == Kind::text) return Expect::verbatim;
  return kind == Kind::number ? Expect::number : Expect::anything;
}

std::vector<std::string> names_of(std::span<const Input> inputs) {
  std::vector<std::string> names;
  for (const Input& input : inputs) names.push_back(input.name);
  return names;
}

std::vector<size_t> find_inputs(const Dataset& data, std::span<const Input> inputs) {
  const Source& source = data.source();
  // Columns that were joined to the data, such as an offset, have names even if its own do not.
  auto joined = source.names() | std::views::drop(data.own_width());
  std::vector<size_t> in_order;
  size_t own = 0;
  for (const Input& input : inputs) {
    const auto found = std::ranges::find(joined, input.name);
    in_order.push_back(found == joined.end() ? own++ : found - source.names().begin());
  }
  if (!source.has_names() && own == data.own_width()) return in_order;

  std::vector<size_t> positions = source.find(names_of(inputs));
  // A wider matrix has the names x0, x1, ... too, but is hardly the one that was meant.
  if (source.is_matrix() && positions == in_order) {
    fail(ErrorKind::data, "{} has {}, where {} are expected", source.description(),
         count_of(data.own_width(), "column"), own);
  }
  return positions;
}

}  // namespace

Kind kind_of(Type type) {
  constexpr Kind by_type[] = {Kind::unknown, Kind::boolean, Kind::number, Kind::number,
                              Kind::time,    Kind::time,    Kind::text};
  return by_type[static_cast<size_t>(type)];
}

Kind kind_of(const Factor& factor, Kind of_column) {
  if (factor.function == Factor::Function::none) return of_column;
  return factor.function == Factor::Function::log ? Kind::number : Kind::text;
}

std::string_view kind_name(Kind kind) {
  constexpr std::string_view names[] = {"unknown", "number", "boolean", "time", "text"};
  return names[static_cast<size_t>(kind)];
}

std::vector<Input> inputs_of(std::span<const Factor> factors, const Source& source) {
  std::unordered_set<std::string_view> mentioned;
  for (const Factor& factor : factors) mentioned.insert(factor.column);
  std::vector<Input> inputs;
  for (const std::string& name : source.names()) {
    if (mentioned.contains(name)) inputs.push_back({name});
  }
  return inputs;
}

std::vector<ColumnRequest> request_inputs(const Dataset& data, std::span<const Input> inputs,
                                          std::span<const Input> extras) {
  std::vector<ColumnRequest> request;
  const auto add = [&](std::span<const Input> wanted, const std::vector<size_t>& positions) {
    for (size_t i = 0; i < wanted.size(); ++i)
      request.push_back({positions[i], expectation(wanted[i].kind)});
  };
  if (data.source().has_names()) {
    std::vector<Input> all(inputs.begin(), inputs.end());
    all.insert(all.end(), extras.begin(), extras.end());
    add(all, data.source().find(names_of(all)));
  } else {
    add(inputs, find_inputs(data, inputs));
    add(extras, data.source().find(names_of(extras)));
  }
  return request;
}

std::vector<ColumnRequest> request_to_fit(const Source& source, std::span<const Input> inputs,
                                          std::span<const Factor> factors,
                                          const std::optional<Factor>& label,
                                          std::span<const std::string> others) {
  std::vector<std::string> names = names_of(inputs);
  std::unordered_set<std::string_view> categories;
  const auto note = [&](const Factor& factor) {
    if (factor.function == Factor::Function::factor) categories.insert(factor.column);
  };
  std::ranges::for_each(factors, note);
  if (label) {
    note(*label);
    names.push_back(label->column);
  }
  names.insert(names.end(), others.begin(), others.end());
  std::vector<ColumnRequest> request;
  for (const size_t index : source.find(names)) {
    request.push_back(
        {index, categories.contains(names[request.size()]) ? Expect::category : Expect::anything});
  }
  return request;
}

void require_kind(const Field& field, Kind fitted, std::string_view source) {
  if (can_stand_for(kind_of(field.type), fitted)) return;
  fail(ErrorKind::data, "column {} of {} is of kind {}, but was of kind {} in fitting",
       quote(field.name), source, kind_name(kind_of(field.type)), kind_name(fitted));
}

FactorReader::FactorReader(std::span<const Input> inputs, const Table& table,
                           std::string_view source)
    : inputs_(inputs) {
  for (size_t c = 0; c < inputs.size(); ++c) {
    position_of_.emplace(inputs[c].name, c);
    // pandas takes any column that has no values for numbers.
    const auto has_values = [&](const Batch& batch) { return batch.columns[c].has_values(); };
    if (!can_stand_for(kind_of(table.fields[c].type), inputs[c].kind) &&
        std::ranges::any_of(table.batches, has_values))
      require_kind(table.fields[c], inputs[c].kind, source);
  }
}

Kind FactorReader::kind(const Factor& factor) const {
  return kind_of(factor, inputs_[position_of_.at(factor.column)].kind);
}

Column FactorReader::read(const Factor& factor, const Batch& batch) const {
  const size_t position = position_of_.at(factor.column);
  return read_factor(factor, inputs_[position].kind, batch.columns[position], batch);
}

Column read_factor(const Factor& factor, Kind fitted, const Column& column, const Batch& batch) {
  // A column that was all missing when fitted says nothing, whatever it holds now.
  if (fitted == Kind::unknown) return Column::missing(batch.rows);
  if (kind_of(factor, fitted) == Kind::text) return as_text(column);
  if (factor.function == Factor::Function::none) return column;

  if (fitted == Kind::text)
    fail(ErrorKind::data, "{}: the column holds text", printable(factor.name()));
  std::vector<double> values = reals_of(column);
  for (size_t row = 0; row < values.size(); ++row) {
    if (values[row] < 0) {
      fail(ErrorKind::data, "{}: {} of the negative value {}", batch.locate(row),
           printable(factor.name()), values[row]);
    }
    values[row] = portable::log(values[row]);
  }
  return Column::from_reals(values);
}

std::vector<double> reals_of(const Column& column) {
  if (kind_of(column.type) != Kind::time) return values_of<double>(column);
  // Whole seconds and the rest are converted apart, so that the unit does not affect the rounding.
  constexpr int64_t billion = 1'000'000'000;
  const int64_t per_second = std::max<int64_t>(1, billion / column.nanos_per_tick);
  const auto seconds_per_tick =
      static_cast<double>(std::max<int64_t>(1, column.nanos_per_tick / billion));
  std::vector<double> seconds = values_of<double>(column);
  const std::vector<int64_t> ticks = values_of<int64_t>(column);
  for (size_t row = 0; row < ticks.size(); ++row) {
    if (is_missing(ticks[row])) continue;
    const int64_t whole = ticks[row] / per_second;
    const int64_t nanos = ticks[row] % per_second * column.nanos_per_tick;
    seconds[row] = static_cast<double>(whole) * seconds_per_tick + static_cast<double>(nanos) / 1e9;
  }
  return seconds;
}

Column numbers_of(const Column& column) {
  return kind_of(column.type) == Kind::time ? Column::from_reals(reals_of(column)) : column;
}

}  // namespace hedgerow
