#include "hedgerow/boost/problem/class_weights.h"

#include <algorithm>
#include <numeric>

#include "hedgerow/boost/losses/intercepts.h"
#include "hedgerow/boost/problem/label.h"
#include "hedgerow/core/error.h"
#include "hedgerow/core/text.h"
#include "hedgerow/table/settle.h"

namespace hedgerow {
namespace {

// By the label's code.
std::vector<double> factors_of(const Problem& problem, const Parameters& parameters,
                               const Job& job) {
  const Model& model = problem.model;
  const size_t classes = model.label.classes.size();
  if (parameters.class_weight == std::vector<std::string>{"balanced"}) {
    std::vector<double> factors =
        weights_by_class(problem.train, classes, job.context, job.collective);
    const double share =
        std::accumulate(factors.begin(), factors.end(), 0.0) / static_cast<double>(classes);
    for (double& factor : factors) factor = factor > 0 ? share / factor : 1;
    return factors;
  }
  std::vector<double> factors(classes, 1);
  for (const auto& [name, factor] : named_numbers("class_weight", parameters.class_weight)) {
    if (!(factor >= 0 && factor <= 1e6))
      fail(ErrorKind::usage, "class_weight must be from 0 to 1000000 for {}, not {}", quote(name),
           factor);
    const size_t index = find_class(model.label, name, "class_weight");
    factors[model.outputs() > 1 ? index : size_t{index == model.label.positive}] = factor;
  }
  return factors;
}

void multiply_weights(Examples& examples, std::span<const double> factors, Context& context) {
  context.parallel_for(examples.table.batches.size(), [&](size_t b) {
    std::vector<double> weights = values_of<double>(examples.weights(b));
    const std::vector<int64_t> labels = values_of<int64_t>(examples.labels(b));
    for (size_t row = 0; row < weights.size(); ++row) weights[row] *= factors[labels[row]];
    examples.table.batches[b].columns[examples.features + 2] = Column::from_reals(weights);
    settle(examples.table.batches[b], context.memory());
  });
}

}  // namespace

void weigh_classes(Problem& problem, const Parameters& parameters, const Job& job) {
  if (parameters.class_weight.empty()) return;
  if (!problem.model.is_classifier())
    fail(ErrorKind::usage, "class_weight is set, but the objective {} has no classes",
         problem.model.objective);
  const std::vector<double> factors = factors_of(problem, parameters, job);
  multiply_weights(problem.train, factors, job.context);
  if (problem.valid) multiply_weights(*problem.valid, factors, job.context);
  problem.weighted = true;
}

}  // namespace hedgerow
