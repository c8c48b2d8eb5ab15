#pragma once

#include <string>
#include <string_view>

#include "hedgerow/exchange/plain_model.h"

namespace hedgerow::exchange {

struct LightgbmObjective {
  std::string_view ours;
  std::string_view theirs;
  std::string_view parameter;  // that is the model's loss parameter
};

// The first row that matches serves, in either direction.
inline constexpr LightgbmObjective lightgbm_objectives[] = {
    {"squared_error", "regression"},
    {"custom", "custom"},
    {"custom", "fair"},
    {"custom", "mape"},
    {"logistic", "binary"},
    {"logistic", "cross_entropy"},
    {"softmax", "multiclass"},
    {"absolute_error", "regression_l1"},
    {"huber", "huber", "alpha"},
    {"quantile", "quantile", "alpha"},
    {"poisson", "poisson"},
    {"gamma", "gamma"},
    {"tweedie", "tweedie", "tweedie_variance_power"},
    {"lambdarank", "lambdarank"},
    {"lambdarank", "rank_xendcg"},
};

// The bits of a split's decision_type. With neither kind of missing value, NaN counts as zero.
enum LightgbmDecision : uint32_t {
  is_categorical = 1,
  default_is_left = 2,
  zero_is_missing = 4,
  nan_is_missing = 8,
};

std::string write_lightgbm(const Model& model, const Context& context);
PlainModel read_lightgbm(std::string_view text);

}  // namespace hedgerow::exchange
