#include "hedgerow/explain/findings.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "hedgerow/explain/explainer.h"
#include "hedgerow/explain/sample.h"

namespace hedgerow {
namespace {

constexpr size_t most_dependences = 12;

// A row has a SHAP value for each input and output, and the sample's are all held at once.
size_t sample_rows(const Model& model) {
  constexpr size_t most_values = size_t{1} << 24;
  return std::clamp<size_t>(most_values / ((model.inputs.size() + 1) * model.outputs()), 500,
                            10'000);
}

bool has_labels(const Model& model, const Dataset& data) {
  const auto has = [&](const std::string& name) {
    return std::ranges::count(data.names(), name) > 0;
  };
  return has(model.label.factor.column) && (model.group.empty() || has(model.group));
}

void add_curves(const Model& model, std::span<const double> predictions,
                std::span<const double> labels, Findings& findings, Context& context) {
  const size_t outputs = model.outputs();
  findings.calibration.resize(outputs);
  findings.roc.resize(model.is_classifier() ? outputs : 0);
  context.parallel_for(outputs, [&](size_t output) {
    std::vector<Point> pairs;
    for (size_t row = 0; row < labels.size(); ++row) {
      const double is_own_class = labels[row] == static_cast<double>(output) ? 1 : 0;
      pairs.push_back(
          {predictions[row * outputs + output], outputs > 1 ? is_own_class : labels[row]});
    }
    std::ranges::sort(pairs, {}, &Point::x);
    findings.calibration[output] = calibration_curve(pairs);
    if (model.is_classifier()) findings.roc[output] = roc_curve(pairs);
  });
}

}  // namespace

std::vector<double> mean_contributions(const Model& model, const Dataset& data, Context& context) {
  Table sample = sample_inputs(model, data, sample_rows(model), context);
  const auto rows = static_cast<double>(sample.rows());
  const Explainer explainer(model);
  const Buffer<double> values = explainer.contributions(dataset_of(std::move(sample)), context);
  std::vector<double> means(explainer.width());
  for (size_t i = 0; i < values.size(); ++i) means[i % means.size()] += std::abs(values[i]) / rows;
  means.pop_back();
  return means;
}

Findings examine(const Model& model, const Dataset& data, Context& context) {
  Context silent = silenced(context);
  const Predictor predictor(model);
  const std::vector<double> predictions = predictor.predict(data, context);
  const Dataset sample = dataset_of(sample_inputs(model, data, sample_rows(model), context));
  Findings findings{mean_contributions(model, sample, silent)};

  std::vector<size_t> inputs(model.inputs.size());
  std::iota(inputs.begin(), inputs.end(), 0);
  const auto contribution = [&](size_t input) { return findings.mean_contributions[input]; };
  std::ranges::stable_sort(inputs, std::greater(), contribution);
  for (const size_t input : std::span(inputs).first(std::min(inputs.size(), most_dependences))) {
    if (contribution(input) == 0) break;
    findings.dependences.push_back(partial_dependence(
        model, predictor, sample, model.inputs[input].name, Dependence::default_points, context));
  }

  if (!has_labels(model, data)) return findings;
  findings.evaluation = predictor.evaluate(data, silent);
  if (model.group.empty()) {  // a ranker's scores predict no label
    add_curves(model, predictions, read_examples(model, data, "", context).all_labels(), findings,
               context);
  }
  return findings;
}

}  // namespace hedgerow
