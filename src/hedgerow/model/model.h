#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "hedgerow/formula/inputs.h"
#include "hedgerow/model/feature.h"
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
  Label label;
  std::vector<Input> inputs;
  std::vector<Feature> features;
  std::vector<Factor> offsets;
  std::vector<double> intercepts;  // one per output
  std::vector<Tree> trees;

  uint64_t training_rows = 0;
  std::map<std::string, std::string> parameters;
  std::map<std::string, std::vector<double>> history;  // validation metrics after each round

  bool is_classifier() const { return !label.classes.empty(); }
};

}  // namespace hedgerow
