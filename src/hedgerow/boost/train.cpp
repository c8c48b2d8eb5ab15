#include "hedgerow/boost/train.h"

#include <malloc.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "hedgerow/boost/binning.h"
#include "hedgerow/boost/grower.h"
#include "hedgerow/boost/problem.h"
#include "hedgerow/boost/replay.h"
#include "hedgerow/boost/run.h"
#include "hedgerow/boost/validator.h"
#include "hedgerow/core/error.h"
#include "hedgerow/core/text.h"
#include "hedgerow/model/metrics.h"
#include "hedgerow/model/model_file.h"

namespace hedgerow {
namespace {

// Checks the parameters, and returns those worth keeping in the model. The rest either cannot
// affect it, or name where the data came from, or show in the model itself.
std::map<std::string, std::string> checked_record(Parameters parameters) {
  constexpr std::string_view left_out[] = {
      "threads",        "valid",  "weight", "categorical", "objective",
      "positive_class", "memory", "store",  "run",         "checkpoint_seconds"};
  if (parameters.store.empty() != parameters.run.empty())
    fail(ErrorKind::usage, "store and run must be given together");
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
  const std::vector<std::string> metrics = objective_kind(model.objective).metrics;
  if (parameters.metric.empty()) return metrics.front();
  if (std::ranges::count(metrics, parameters.metric) == 0) {
    fail(ErrorKind::usage, "the metric {} does not suit the objective {}, which has {}",
         parameters.metric, model.objective, quote_list(metrics));
  }
  return parameters.metric;
}

// For the progress line only: an estimate from evenly spaced rows.
std::string describe_training_loss(Rows& rows, const Model& model, Context& context) {
  constexpr size_t sample = 20'000;
  std::vector<double> scores;
  std::vector<double> labels;
  std::vector<double> weights;
  for (size_t s = 0; s < (rows.is_streamed() ? 1 : rows.shards()); ++s) {
    rows.visit(s, [&](const Shard& shard) {
      for (size_t row = 0; row < shard.rows();
           row += (rows.is_streamed() ? shard.rows() : rows.size()) / sample + 1) {
        const auto [score, label] = rows.objective().outcome(shard.states(row));
        scores.push_back(score);
        labels.push_back(label);
        if (shard.weights() != nullptr) weights.push_back(shard.weights()[row]);
      }
    });
  }
  const std::string loss = objective_kind(model.objective).metrics.front();
  return fmt::format("train {} ~{:.3g}", loss,
                     compute_metric(loss, model, {scores, labels, weights}, context));
}

// The round with the best metric so far, from 1; the earliest of equals.
class BestRound {
 public:
  explicit BestRound(std::string_view metric) : sign_(higher_is_better(metric) ? -1 : 1) {}

  void offer(double value) {
    if (++rounds_ > 1 && sign_ * value >= sign_ * value_) return;
    round_ = rounds_;
    value_ = value;
  }
  int64_t rounds_since() const { return rounds_ - round_; }
  int64_t round() const { return round_; }

 private:
  double sign_;
  int64_t rounds_ = 0;
  int64_t round_ = 0;
  double value_ = 0;
};

// Rows from a store keep their bins there, as an untrained model, under all that the bins depend
// on.
void fit_or_reuse_bins(Problem& problem, const DerivedCache* cache, const Parameters& parameters,
                       Context& context, Collective& collective) {
  const auto fit = [&] {
    fit_bins(problem.model.features, problem.train.table, parameters, context, collective);
  };
  if (cache == nullptr || collective.size() > 1) {
    fit();
    return;
  }
  Model model = problem.model;
  model.parameters.clear();
  const std::string key =
      fmt::format("{} {} {} {} {} {}", parameters.max_bins,
                  std::min(parameters.min_leaf_rows, least_level_rows), parameters.seed,
                  quote(parameters.valid), quote(parameters.weight), model_to_bytes(model));
  try {
    if (const auto bytes = cache->get(key)) {
      problem.model.features = model_from_bytes(*bytes).features;
      return;
    }
  } catch (const Error& error) {
    context.message(fmt::format("the stored bins will be fitted again: {}", error.what()));
  }
  fit();
  model.features = problem.model.features;
  try {
    cache->put(key, model_to_bytes(model));
  } catch (const Error& error) {
    context.message(fmt::format("the bins could not be stored: {}", error.what()));
  }
}

Model boost(Problem problem, const DerivedCache* cache, const Parameters& parameters,
            Context& context, Collective& collective) {
  Model& model = problem.model;
  const std::string metric = choose_metric(model, parameters);
  const std::unique_ptr<Objective> objective = make_objective(model);
  model.intercepts = {objective->fit_intercept(problem.train, context, collective)};
  fit_or_reuse_bins(problem, cache, parameters, context, collective);
  std::optional<Run> run;
  if (!parameters.run.empty())
    run.emplace(problem, parameters, context, collective).restore(model, parameters.trees, context);

  const Binner binner(model.features);
  std::optional<Validator> validator;
  if (problem.valid) validator.emplace(std::exchange(*problem.valid, {}), model, binner, context);
  Rows rows(std::exchange(problem.train, {}), problem.weighted, model.intercepts[0], binner,
            *objective, context);
  if (rows.is_streamed()) malloc_trim(0);  // the tables' memory is needed for shards
  replay(model, binner.layout(), rows, context);
  BestRound best(metric);
  for (size_t t = 0; validator && t < model.trees.size(); ++t) {
    validator->add(model.trees[t]);
    best.offer(model.history[metric][t]);
  }

  Grower grower(rows, model, binner.layout(), parameters, context, collective);
  const auto patience = parameters.early_stopping.value_or(INT64_MAX);
  while (std::ssize(model.trees) < parameters.trees && best.rounds_since() < patience) {
    model.trees.push_back(grower.grow());
    if (validator) {
      validator->add(model.trees.back());
      const double value =
          model.history[metric].emplace_back(validator->measure(metric, collective));
      if (std::isnan(value))
        fail(ErrorKind::data, "{} needs validation rows of both classes", metric);
      if (std::isinf(value)) fail(ErrorKind::data, "training diverged; lower learning_rate");
      best.offer(value);
    }
    if (run) run->save_if_due(model);
    const auto detail = [&] {
      return fmt::format("tree {}/{}  {}", model.trees.size(), parameters.trees,
                         validator
                             ? fmt::format("valid {} {:.5g}", metric, model.history[metric].back())
                             : describe_training_loss(rows, model, context));
    };
    context.report(
        {"training", model.trees.size(), static_cast<uint64_t>(parameters.trees), detail});
  }
  if (run) run->save(model);
  if (parameters.early_stopping) model.trees.resize(best.round());
  return std::move(model);
}

}  // namespace

Model train(const Dataset& data, std::string_view formula, const Parameters& parameters,
            const TrainingSetup& setup) {
  Collective& collective = *setup.collective;
  try {
    std::map<std::string, std::string> record = checked_record(parameters);
    Context context(parameters.threads, setup.observer, parameters.memory);
    Problem problem = pose_problem(data, formula, setup.valid, parameters, context, collective);
    problem.model.parameters = std::move(record);
    return boost(std::move(problem), data.derived_cache.get(), parameters, context, collective);
  } catch (const std::exception& error) {
    collective.abort(error.what());
    throw;
  }
}

}  // namespace hedgerow
