#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "hedgerow/model/binner.h"
#include "hedgerow/model/examples.h"
#include "hedgerow/model/forest.h"
#include "hedgerow/model/model.h"

namespace hedgerow {

struct Evaluation {
  uint64_t rows = 0;
  std::vector<std::pair<std::string, double>> metrics;
};

// Scores raw data with a model, which must outlive it. Calls may run concurrently. Columns are
// matched by name, and levels unseen in training are scored as missing and counted in a message.
class Predictor {
 public:
  explicit Predictor(const Model& model);
  explicit Predictor(Model&&) = delete;

  // For each row, the value or the probability of the positive class.
  std::vector<double> predict(const Dataset& data, Context& context) const;

  // Streams tables of the columns `keep`, then "prediction", then "probability_<class>" for each
  // class. The first one arrives even if there are no rows.
  void predict_tables(const Dataset& data, std::span<const std::string> keep, Context& context,
                      const std::function<void(const Table&)>& sink) const;

  // `weight` names a column, or is empty.
  Evaluation evaluate(const Dataset& data, Context& context, const std::string& weight = {}) const;

 private:
  // Raw scores: log-odds, for a classifier. A job that streams `reports` its progress elsewhere.
  std::vector<double> score(const Examples& examples, Binner::Unseen& unseen, Context& context,
                            bool reports) const;
  void report(const Binner::Unseen& unseen, const Context& context) const;
  void append_predictions(std::span<const double> scores, Batch& batch) const;

  const Model& model_;
  Binner binner_;
  Forest forest_;
};

}  // namespace hedgerow
