#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "hedgerow/model/predictor.h"

namespace hedgerow {

// The mean prediction, were every row to have each of some values in one column.
struct Dependence {
  static constexpr int64_t default_points = 20;
  static constexpr size_t sample_rows = 2000;

  std::string column;
  bool categorical = false;
  Column values;              // the commonest levels, or ascending quantiles
  std::vector<double> means;  // by value, then by output
};

// Over a sample of the rows of `data`, at up to `points` of the values that occur in it.
Dependence partial_dependence(const Model& model, const Predictor& predictor, const Dataset& data,
                              const std::string& column, int64_t points, Context& context);

}  // namespace hedgerow
