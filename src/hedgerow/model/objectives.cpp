#include "hedgerow/model/objectives.h"

#include <algorithm>
#include <stdexcept>

#include "hedgerow/core/portable_math.h"

namespace hedgerow {

std::span<const ObjectiveKind> objective_kinds() {
  static const ObjectiveKind kinds[] = {
      {"logistic", Link::logit, {"log_loss", "auc", "average_precision", "accuracy"}},
      {"softmax", Link::softmax, {"log_loss", "accuracy"}},
      {"squared_error", Link::identity, {"rmse", "mae"}},
      {"absolute_error", Link::identity, {"mae", "rmse"}},
      {"huber", Link::identity, {"huber_loss", "mae", "rmse"}},
      {"quantile", Link::identity, {"quantile_loss", "mae"}},
      {"poisson", Link::log, {"poisson_deviance", "mae", "rmse"}, LabelRange::not_negative},
      {"gamma", Link::log, {"gamma_deviance", "mae", "rmse"}, LabelRange::positive},
      {"tweedie", Link::log, {"tweedie_deviance", "mae", "rmse"}, LabelRange::not_negative},
      {"lambdarank", Link::identity, {"ndcg"}, LabelRange::relevance},
      {"custom", Link::identity, {"rmse", "mae"}},
  };
  return kinds;
}

const ObjectiveKind& objective_kind(std::string_view name) {
  const auto kinds = objective_kinds();
  const auto found = std::ranges::find(kinds, name, &ObjectiveKind::name);
  if (found == kinds.end()) throw std::domain_error("the objective is unknown");
  return *found;
}

void apply_link(Link link, std::span<double> scores) {
  if (link == Link::logit) scores[0] = portable::sigmoid(scores[0]);
  if (link == Link::log) scores[0] = portable::exp(scores[0]);
  if (link != Link::softmax) return;
  const double largest = std::ranges::max(scores);
  double total = 0;
  for (double& score : scores) total += score = portable::exp(score - largest);
  for (double& score : scores) score /= total;
}

}  // namespace hedgerow
