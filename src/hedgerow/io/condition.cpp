#include "hedgerow/io/condition.h"

#include <algorithm>

#include "hedgerow/core/error.h"
#include "hedgerow/core/text.h"
#include "hedgerow/io/csv/numbers.h"
#include "hedgerow/io/csv/times.h"
#include "hedgerow/io/csv/words.h"

namespace hedgerow {
namespace {

__extension__ using Wide = __int128;

template <class T, class Value, class Constant>
std::vector<std::optional<int>> signs(const Column& column, Value value_of,
                                      const Constant& constant) {
  std::vector<std::optional<int>> result;
  result.reserve(column.rows);
  for (const T stored : values_of<T>(column)) {
    result.emplace_back();
    if (!is_missing(stored))
      result.back() = (constant < value_of(stored)) - (value_of(stored) < constant);
  }
  return result;
}

}  // namespace

Condition::Condition(std::string_view text) {
  const size_t start = std::min(text.find_first_of("<>=!"), text.size());
  const std::string_view sign = text.substr(start, text.find_first_not_of("<>=!", start) - start);
  constexpr std::string_view known[] = {"==", "=", "!=", "<", "<=", ">", ">="};
  if (std::ranges::count(known, sign) == 0) {
    fail(ErrorKind::usage, "where takes a column, one of == != < <= > >=, and a value, not {}",
         quote(text));
  }
  column_ = csv::trim(text.substr(0, start));
  constant_ = csv::trim(text.substr(start + sign.size()));
  const bool quoted = constant_.size() >= 2 && constant_.find_first_of("'\"") == 0 &&
                      constant_.back() == constant_[0];
  if (!quoted && constant_.find_first_of("<>=") != std::string::npos) {
    fail(
        ErrorKind::usage,
        "where takes one comparison at a time, not {}; give several separately, or quote the value",
        quote(text));
  }
  if (quoted) constant_ = constant_.substr(1, constant_.size() - 2);
  passes_[0] = sign[0] == '<' || sign[0] == '!';
  passes_[1] = sign.back() == '=' && sign[0] != '!';
  passes_[2] = sign[0] == '>' || sign[0] == '!';
}

std::vector<std::optional<int>> Condition::compare(const Column& column) const {
  if (column.type == Type::empty) return std::vector<std::optional<int>>(column.rows);
  if (column.type == Type::text) {
    return signs<int64_t>(
        column, [&](int64_t code) { return (*column.dictionary)[code]; },
        std::string_view(constant_));
  }
  const auto time = csv::parse_time(constant_, true);
  const auto flag = csv::parse_boolean(constant_);
  const auto number = csv::parse_number(flag ? (*flag ? "1" : "0") : constant_, '.');
  const bool is_time = column.type == Type::date || column.type == Type::timestamp;
  if (is_time && time && time == csv::parse_time(constant_, false)) {
    return signs<int64_t>(
        column, [&](int64_t ticks) { return Wide{ticks} * column.nanos_per_tick; },
        Wide{time->seconds} * 1'000'000'000 + time->nanos);
  }
  if (is_time || !number) {
    fail(ErrorKind::usage, "where compares {} with {}, which is not {}", quote(column_),
         quote(constant_), is_time ? "a date such as 2024-01-31" : "a number");
  }
  if (column.type != Type::real && number->integer)
    return signs<int64_t>(column, std::identity(), *number->integer);
  return signs<double>(column, std::identity(), number->real);
}

std::vector<bool> Condition::test(const Column& column) const {
  std::vector<bool> result;
  for (const std::optional<int> sign : compare(column))
    result.push_back(sign && passes_[*sign + 1]);
  return result;
}

bool Condition::admits(const Column& least, const Column& greatest) const {
  const int from = compare(least)[0].value_or(-1);
  const int to = compare(greatest)[0].value_or(1);
  return from > to || std::any_of(passes_ + from + 1, passes_ + to + 2, std::identity());
}

}  // namespace hedgerow
