#include "hedgerow/boost/label.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "hedgerow/core/error.h"
#include "hedgerow/core/text.h"
#include "hedgerow/data/levels.h"
#include "hedgerow/model/examples.h"
#include "hedgerow/table/cell_text.h"

namespace hedgerow {
namespace {

constexpr size_t enough_values = 6;  // to tell two classes from more, and to show some

std::optional<double> number_of(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

// One row for each of the first few distinct values. Unusable ones are reported later.
template <class T>
std::vector<uint32_t> first_occurrences(const Column& labels) {
  std::vector<T> seen;
  std::vector<uint32_t> rows;
  for_each_run<T>(labels, [&](size_t first, std::span<T> values) {
    for (size_t i = 0; i < values.size() && seen.size() < enough_values; ++i) {
      if (std::ranges::count(seen, values[i]) > 0 || is_missing(values[i]) || std::isinf(values[i]))
        continue;
      seen.push_back(values[i]);
      rows.push_back(first + i);
    }
  });
  return rows;
}

std::vector<std::string> some_values(const Model& model, const Table& raw, std::string_view source,
                                     Context& context, Collective& collective) {
  Table found{{}, std::vector<Batch>(raw.batches.size())};
  context.parallel_for(raw.batches.size(), [&](size_t b) {
    const Column labels = read_label(model, raw, b, source);
    const auto rows = labels.type == Type::real ? first_occurrences<double>(labels)
                                                : first_occurrences<int64_t>(labels);
    found.batches[b] = {rows.size(), {as_text(labels.take(rows))}};
  });
  LevelCounts own;
  count_levels(found, std::vector<size_t>{0}, {&own, 1}, context);
  LevelCounts all;
  for (const std::string& bytes : collective.gather(own.to_bytes())) all.add_bytes(bytes);

  std::vector<std::string> values;
  for (const Level& level : all.sorted()) values.push_back(level.text);
  std::erase(values, "");
  const bool numeric = model.label.kind == Kind::number;
  std::ranges::sort(values, {}, [&](const std::string& text) {
    return std::pair(numeric ? number_of(text) : std::nullopt, std::string_view(text));
  });
  return values;
}

uint32_t find_positive(const Label& label, std::string wanted) {
  if (wanted.empty()) return 1;
  if (label.kind == Kind::boolean) wanted = lower_case(wanted);
  const auto number = number_of(wanted);
  if (label.kind == Kind::number && number && std::ranges::count(label.classes, wanted) == 0)
    wanted = number_text(*number);
  if (std::ranges::count(label.classes, wanted) == 0) {
    fail(ErrorKind::data, "positive_class is {}, and the classes are {}", quote(wanted),
         quote_list(label.classes));
  }
  return wanted == label.classes[0] ? 0 : 1;
}

}  // namespace

void choose_objective(Model& model, const Table& raw, std::string_view source,
                      const Parameters& parameters, Context& context, Collective& collective) {
  Label& label = model.label;
  const std::string name = fmt::format("the label {} of {}", quote(label.factor.name()), source);
  if (label.kind == Kind::time) fail(ErrorKind::data, "{} is a time; convert it to a number", name);
  const bool text = kind_of(label.factor, label.kind) == Kind::text;
  const std::vector<std::string> values = some_values(model, raw, source, context, collective);

  model.objective = parameters.objective;
  if (model.objective.empty()) {
    const bool classes = text || label.kind == Kind::boolean || values.size() == 2;
    model.objective =
        classes && label.factor.function != Factor::Function::log ? "logistic" : "squared_error";
  }
  if (model.objective == "squared_error") {
    if (text) fail(ErrorKind::data, "{} is text, and squared_error needs numbers", name);
    if (!parameters.positive_class.empty())
      fail(ErrorKind::data, "positive_class is set, but {} is not two classes", name);
    return;
  }
  if (values.size() != 2) {
    const size_t shown = std::min(values.size(), enough_values - 1);
    fail(ErrorKind::data, "classification needs two classes, and {} has {}{}{}", name,
         values.empty()       ? "none"
         : values.size() == 1 ? "only "
                              : "more: ",
         quote_list(std::span(values).first(shown)), shown < values.size() ? ", ..." : "");
  }
  label.classes = values;
  label.positive = find_positive(label, parameters.positive_class);
}

}  // namespace hedgerow
