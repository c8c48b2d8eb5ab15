#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "hedgerow/model/binner.h"
#include "hedgerow/model/examples.h"
#include "hedgerow/model/forest.h"
#include "hedgerow/model/model.h"

namespace hedgerow {

// Raw scores are the sums before the link function: log-odds, for two classes.
enum class Scale : uint8_t { response, raw };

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

  // For each row, the value, the probability of the positive class, or that of each of many.
  std::vector<double> predict(const Dataset& data, Context& context,
                              Scale scale = Scale::response) const;

  // To be streamed: the columns `keep`, "prediction", and "probability_<class>" for each class.
  // On the raw scale, `keep` and then "score", or "score_<class>" for each of many classes.
  std::shared_ptr<Source> predictions(Dataset data, std::span<const std::string> keep,
                                      Scale scale = Scale::response) const;

  // `weight` names a column, or is empty.
  Evaluation evaluate(const Dataset& data, Context& context, const std::string& weight = {}) const;

 private:
  class Predictions;

  // Raw scores, output by output. A job that streams `reports` its progress elsewhere.
  std::vector<double> score(const Examples& examples, Binner::Unseen& unseen, Context& context,
                            bool reports) const;
  void report(const Binner::Unseen& unseen, const Context& context) const;
  std::vector<double> by_row(std::span<const double> scores, Range rows, Scale scale) const;
  void append_predictions(std::span<const double> predictions, Scale scale, Batch& batch) const;

  const Model& model_;
  Binner binner_;
  std::vector<Forest> forests_;  // by output
};

}  // namespace hedgerow
