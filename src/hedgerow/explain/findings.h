#pragma once

#include <optional>
#include <vector>

#include "hedgerow/explain/curves.h"
#include "hedgerow/explain/dependence.h"
#include "hedgerow/model/predictor.h"

namespace hedgerow {

// The mean size of each input's SHAP values over a sample of `data`, summed over the outputs.
std::vector<double> mean_contributions(const Model& model, const Dataset& data, Context& context);

// What some data shows of a model.
struct Findings {
  std::vector<double> mean_contributions;
  std::vector<Dependence> dependences;  // on the columns that contribute most

  // Only if the data has labels. The curves are by output, one class against the rest.
  std::optional<Evaluation> evaluation;
  std::vector<std::vector<Point>> roc;
  std::vector<std::vector<Point>> calibration;
};

Findings examine(const Model& model, const Dataset& data, Context& context);

}  // namespace hedgerow
