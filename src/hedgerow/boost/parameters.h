#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hedgerow/core/option.h"

namespace hedgerow {

// The command line's flags, Python's keywords and the manual's table all come from `options`.
struct Parameters {
  std::string objective;
  std::string positive_class;
  int64_t trees = 100;
  double learning_rate = 0.1;
  std::optional<int64_t> max_depth;
  std::optional<int64_t> max_leaves;
  int64_t min_leaf_rows = 20;
  double min_leaf_hessian = 0.001;
  double min_gain = 0;
  double l1 = 0;
  double l2 = 1;
  int64_t max_bins = 255;
  std::vector<std::string> categorical;
  std::string categorical_splits = "auto";
  std::string weight;
  std::string valid;
  std::optional<int64_t> early_stopping;
  std::string metric;
  int64_t seed = 0;
  int64_t threads = 0;
  std::string memory;
  std::string store;
  std::string run;
  double checkpoint_seconds = 30;

  std::vector<Option> options();

  int64_t depth_limit() const { return max_depth.value_or(INT64_MAX); }
  int64_t leaf_limit() const { return max_leaves.value_or(max_depth ? INT64_MAX : 31); }
};

}  // namespace hedgerow
