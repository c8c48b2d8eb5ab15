#pragma once

#include <string>
#include <string_view>

#include "hedgerow/exchange/plain_model.h"

namespace hedgerow::exchange {

struct XgboostObjective {
  std::string_view ours;
  std::string_view theirs;
  std::string_view group;      // of the parameters that XGBoost expects with it
  std::string_view parameter;  // which of those is the model's loss parameter
};

// The first row that matches serves, in either direction.
inline constexpr XgboostObjective xgboost_objectives[] = {
    {"squared_error", "reg:squarederror", "reg_loss_param"},
    {"custom", "reg:squarederror", "reg_loss_param"},
    {"custom", "reg:squaredlogerror"},
    {"custom", "binary:logitraw"},
    {"squared_error", "reg:linear"},
    {"logistic", "binary:logistic", "reg_loss_param"},
    {"logistic", "reg:logistic"},
    {"softmax", "multi:softprob", "softmax_multiclass_param"},
    {"softmax", "multi:softmax"},
    {"absolute_error", "reg:absoluteerror"},
    {"huber", "reg:pseudohubererror", "pseudo_huber_param", "huber_slope"},
    {"quantile", "reg:quantileerror", "quantile_loss_param", "quantile_alpha"},
    {"poisson", "count:poisson", "poisson_regression_param"},
    {"gamma", "reg:gamma", "reg_loss_param"},
    {"tweedie", "reg:tweedie", "tweedie_regression_param", "tweedie_variance_power"},
    {"lambdarank", "rank:ndcg", "lambdarank_param"},
    {"lambdarank", "rank:pairwise"},
    {"lambdarank", "rank:map"},
};

std::string write_xgboost(const Model& model, const Context& context);
PlainModel read_xgboost(std::string_view bytes, const Context& context);

}  // namespace hedgerow::exchange
