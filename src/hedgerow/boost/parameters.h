#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hedgerow/core/option.h"

namespace hedgerow {

// The command line's flags, Python's keywords and the manual's table all come from `options`.
struct Parameters {
  std::string objective;
  std::string positive_class;
  std::optional<double> huber_delta;
  double quantile = 0.5;
  double tweedie_power = 1.5;
  int64_t ndcg_at = 10;
  std::optional<int64_t> trees;
  std::optional<double> learning_rate;
  std::optional<int64_t> max_depth;
  std::optional<int64_t> max_leaves;
  std::optional<int64_t> min_leaf_rows;
  std::optional<double> min_leaf_hessian;
  double min_gain = 0;
  double l1 = 0;
  std::optional<double> l2;
  int64_t max_bins = 255;
  std::vector<std::string> categorical;
  std::string categorical_splits = "auto";
  double row_sample = 1;
  std::string sample_by = "uniform";
  double column_sample = 1;
  std::optional<double> node_column_sample;
  std::vector<std::string> monotone;
  std::vector<std::string> interactions;
  std::string weight;
  std::vector<std::string> class_weight;
  std::string offset;
  std::string group;
  std::string start_from;
  std::string valid;
  std::optional<int64_t> early_stopping;
  std::string metric;
  int64_t seed = 0;
  int64_t threads = 0;
  std::string memory;
  std::string store;
  std::string run;
  double checkpoint_seconds = 30;

  // Found from the data. Defaults that are in units of the hessian are multiplied by it.
  double hessian_scale = 1;

  std::vector<Option> options();

  void check() const;

  // Those worth keeping in a model. The rest either cannot affect it, or name where the data came
  // from, or show in the model itself.
  std::map<std::string, std::string> record() const;

  // What holds where one is unset, and tuning has not chosen it.
  double rate() const { return learning_rate.value_or(0.1); }
  int64_t depth_limit() const { return max_depth.value_or(INT64_MAX); }
  int64_t leaf_limit() const { return max_leaves.value_or(max_depth ? INT64_MAX : 31); }
  int64_t leaf_rows() const { return min_leaf_rows.value_or(20); }
  double l2_penalty() const { return l2.value_or(hessian_scale); }
  double leaf_hessian() const { return min_leaf_hessian.value_or(0.001 * hessian_scale); }

  // The same as `leaf_rows`, except where tuning is to set it for a table of this size.
  int64_t leaf_rows_for(uint64_t rows) const {
    return trees ? leaf_rows()
                 : min_leaf_rows.value_or(
                       std::clamp<int64_t>(static_cast<int64_t>(rows / 20), 1, 10));
  }
};

// The items of a list parameter, each written as "name=number".
std::map<std::string, double> named_numbers(std::string_view parameter,
                                            std::span<const std::string> items);

}  // namespace hedgerow
