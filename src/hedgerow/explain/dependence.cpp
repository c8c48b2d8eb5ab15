#include "hedgerow/explain/dependence.h"

#include <algorithm>
#include <map>

#include "hedgerow/core/error.h"
#include "hedgerow/core/text.h"
#include "hedgerow/explain/importance.h"
#include "hedgerow/explain/sample.h"
#include "hedgerow/table/cell_text.h"

namespace hedgerow {
namespace {

bool is_category(const Model& model, const Input& input) {
  const Factor as_category{input.name, Factor::Function::factor};
  return input.kind == Kind::text || input.kind == Kind::boolean ||
         std::ranges::any_of(model.features, [&](const Feature& feature) {
           return std::ranges::count(feature.term, as_category) > 0;
         });
}

// A row for each of the commonest levels.
std::vector<uint32_t> level_rows(const Column& column, size_t points) {
  std::map<std::string, std::vector<uint32_t>> rows_of;
  uint32_t row = 0;
  for (const std::string& text : texts_of(as_text(column))) rows_of[text].push_back(row++);
  rows_of.erase("");
  std::vector<std::vector<uint32_t>> levels;
  for (auto& [text, rows] : rows_of) levels.push_back(std::move(rows));
  std::ranges::stable_sort(levels, std::greater(), &std::vector<uint32_t>::size);
  std::vector<uint32_t> chosen;
  for (size_t i = 0; i < std::min(points, levels.size()); ++i) chosen.push_back(levels[i][0]);
  return chosen;
}

// Quantiles of the distinct values, so that a column of mostly zeros still gets all its points.
std::vector<uint32_t> quantile_rows(const Column& column, size_t points) {
  std::vector<int64_t> keys(column.rows);
  read_keys(column, column.type == Type::real ? Domain::real : Domain::integer, 0, keys);
  std::vector<uint32_t> sorted;
  for (uint32_t row = 0; row < keys.size(); ++row) {
    if (!is_missing(keys[row])) sorted.push_back(row);
  }
  const auto key_of = [&](uint32_t row) { return keys[row]; };
  std::ranges::sort(sorted, {}, key_of);
  sorted.erase(std::ranges::unique(sorted, {}, key_of).begin(), sorted.end());
  const size_t count = std::min(points, sorted.size());
  std::vector<uint32_t> middles;
  for (size_t i = 0; i < count; ++i)
    middles.push_back(sorted[(2 * i + 1) * sorted.size() / (2 * count)]);
  return middles;
}

// Unlike Column::take, in any order and with repeats.
Column gather(const Column& column, std::span<const uint32_t> rows) {
  const auto pick = [&](const auto& all) {
    std::decay_t<decltype(all)> picked;
    for (const uint32_t row : rows) picked.push_back(all[row]);
    return picked;
  };
  if (column.type == Type::real) return Column::from_reals(pick(values_of<double>(column)));
  Column picked = Column::from_integers(pick(values_of<int64_t>(column)), column.type);
  picked.nanos_per_tick = column.nanos_per_tick;
  picked.dictionary = column.dictionary;
  return picked;
}

}  // namespace

Dependence partial_dependence(const Model& model, const Predictor& predictor, const Dataset& data,
                              const std::string& column, int64_t points, Context& context) {
  if (points < 1) fail(ErrorKind::usage, "points must be at least 1, not {}", points);
  const size_t input = find_input(model, column);
  Table table = sample_inputs(model, data, Dependence::sample_rows, context);
  const Batch sample = std::exchange(table.batches, {})[0];
  const Column& own = sample.columns[input];

  Dependence dependence{column, is_category(model, model.inputs[input])};
  const std::vector<uint32_t> rows =
      dependence.categorical ? level_rows(own, points) : quantile_rows(own, points);
  dependence.values = gather(own, rows);
  if (rows.empty()) return dependence;
  for (const uint32_t row : rows)
    table.batches.emplace_back(sample).columns[input] = gather(own, std::vector(sample.rows, row));

  Context silent = silenced(context);  // counts of these made-up rows would mislead
  const std::vector<double> predictions = predictor.predict(dataset_of(std::move(table)), silent);
  const size_t outputs = model.outputs();
  dependence.means.resize(rows.size() * outputs);
  for (size_t i = 0; i < predictions.size(); ++i)
    dependence.means[i / (sample.rows * outputs) * outputs + i % outputs] += predictions[i];
  for (double& mean : dependence.means) mean /= static_cast<double>(sample.rows);
  return dependence;
}

}  // namespace hedgerow
