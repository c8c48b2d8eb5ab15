#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "hedgerow/formula/inputs.h"
#include "hedgerow/model/feature.h"
#include "hedgerow/model/objectives.h"
#include "hedgerow/model/tree.h"

namespace hedgerow {

struct Label {
  Factor factor;
  Kind kind = Kind::number;          // of its column
  std::vector<std::string> classes;  // sorted by value; none for regression
  uint32_t positive = 1;             // of two classes
};

// A trained model, with all that is needed to score raw data. It holds nothing that depends on
// how the training was run: no path, time, thread count or storage type.
struct Model {
  std::string objective;
  // Huber's delta, the quantile, Tweedie's power or NDCG's cut-off, as the objective has one.
  double loss_parameter = 0;
  Label label;
  std::vector<Input> inputs;
  std::vector<Feature> features;  // any statistics are last
  std::vector<Factor> offsets;
  std::string group;               // for ranking, the column that says which rows compete
  std::vector<double> intercepts;  // one per output
  std::vector<Tree> trees;         // round by round, one for each output

  uint64_t training_rows = 0;
  std::map<std::string, std::string> parameters;
  std::map<std::string, std::vector<double>> history;  // validation metrics after each round

  bool is_classifier() const { return !label.classes.empty(); }
  Link link() const { return objective_kind(objective).link; }
  size_t outputs() const { return objective == "softmax" ? label.classes.size() : 1; }
  size_t rounds() const { return trees.size() / outputs(); }

  // The features that are not statistics.
  std::span<const Feature> plain_features() const {
    return {features.begin(),
            std::ranges::partition_point(features, std::not_fn(&Feature::is_statistic))};
  }
};

}  // namespace hedgerow
