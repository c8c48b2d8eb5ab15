#include "hedgerow/boost/train.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "hedgerow/boost/binning.h"
#include "hedgerow/boost/grower.h"
#include "hedgerow/boost/problem.h"
#include "hedgerow/boost/validator.h"
#include "hedgerow/core/error.h"
#include "hedgerow/core/text.h"
#include "hedgerow/model/metrics.h"

namespace hedgerow {
namespace {

// Checks the parameters, and returns those worth keeping in the model. The rest either cannot
// affect it, or name where the data came from, or show in the model itself.
std::map<std::string, std::string> checked_record(Parameters parameters) {
  constexpr std::string_view left_out[] = {"threads",     "valid",     "weight",
                                           "categorical", "objective", "positive_class"};
  if (!parameters.max_depth) parameters.max_leaves = parameters.leaf_limit();
  std::map<std::string, std::string> record;
  for (const Option& option : parameters.options()) {
    option.check();
    if (std::ranges::count(left_out, option.name) == 0 && !option.text().empty())
      record[option.name] = option.text();
  }
  return record;
}

std::string choose_metric(const Model& model, const Parameters& parameters) {
  const std::vector<std::string> metrics = metrics_of(model.objective);
  if (parameters.metric.empty()) return metrics.front();
  if (std::ranges::count(metrics, parameters.metric) == 0) {
    fail(ErrorKind::usage, "the metric {} does not suit the objective {}, which has {}",
         parameters.metric, model.objective, quote_list(metrics));
  }
  return parameters.metric;
}

// For the progress line only: an estimate from evenly spaced rows.
std::string describe_training_loss(const Rows& rows, const Model& model, Context& context) {
  constexpr size_t sample = 20'000;
  std::vector<double> scores;
  std::vector<double> labels;
  std::vector<double> weights;
  for (size_t row = 0; row < rows.size(); row += rows.size() / sample + 1) {
    const auto [score, label] = rows.objective().outcome(rows.states(row));
    scores.push_back(score);
    labels.push_back(label);
    if (rows.weights() != nullptr) weights.push_back(rows.weights()[row]);
  }
  const std::string loss = metrics_of(model.objective).front();
  return fmt::format("train {} ~{:.3g}", loss,
                     compute_metric(loss, {scores, labels, weights}, context));
}

// The round with the best metric so far, from 1; the earliest of equals.
class BestRound {
 public:
  explicit BestRound(std::string_view metric) : sign_(higher_is_better(metric) ? -1 : 1) {}

  void offer(int64_t round, double value) {
    if (round_ > 0 && sign_ * value >= sign_ * value_) return;
    round_ = round;
    value_ = value;
  }
  int64_t round() const { return round_; }

 private:
  double sign_;
  int64_t round_ = 0;
  double value_ = 0;
};

Model boost(Problem problem, const Parameters& parameters, Context& context,
            Collective& collective) {
  Model& model = problem.model;
  const std::string metric = choose_metric(model, parameters);
  const std::unique_ptr<Objective> objective = make_objective(model);
  model.intercepts = {objective->fit_intercept(problem.train, context, collective)};
  fit_bins(model.features, problem.train.table, parameters, context, collective);
  const Binner binner(model.features);
  Rows rows(std::exchange(problem.train, {}), problem.weighted, model.intercepts[0], binner,
            *objective, context);
  std::optional<Validator> validator;
  if (problem.valid) validator.emplace(std::exchange(*problem.valid, {}), model, binner, context);

  Grower grower(rows, model, binner.layout(), parameters, context, collective);
  BestRound best(metric);
  for (int64_t round = 1; round <= parameters.trees; ++round) {
    model.trees.push_back(grower.grow());
    if (validator) {
      validator->add(model.trees.back());
      const double value =
          model.history[metric].emplace_back(validator->measure(metric, collective));
      if (std::isnan(value))
        fail(ErrorKind::data, "{} needs validation rows of both classes", metric);
      if (std::isinf(value)) fail(ErrorKind::data, "training diverged; lower learning_rate");
      best.offer(round, value);
      if (round - best.round() >= parameters.early_stopping.value_or(INT64_MAX)) break;
    }
    const auto detail = [&] {
      return fmt::format("tree {}/{}  {}", round, parameters.trees,
                         validator
                             ? fmt::format("valid {} {:.5g}", metric, model.history[metric].back())
                             : describe_training_loss(rows, model, context));
    };
    context.report({"training", static_cast<uint64_t>(round),
                    static_cast<uint64_t>(parameters.trees), detail});
  }
  if (parameters.early_stopping) model.trees.resize(best.round());
  return std::move(model);
}

}  // namespace

Model train(const Dataset& data, std::string_view formula, const Parameters& parameters,
            const TrainingSetup& setup) {
  Collective& collective = *setup.collective;
  try {
    std::map<std::string, std::string> record = checked_record(parameters);
    Context context(parameters.threads, setup.observer);
    Problem problem = pose_problem(data, formula, setup.valid, parameters, context, collective);
    problem.model.parameters = std::move(record);
    return boost(std::move(problem), parameters, context, collective);
  } catch (const std::exception& error) {
    collective.abort(error.what());
    throw;
  }
}

}  // namespace hedgerow
