#pragma once

#include <span>
#include <string>
#include <vector>

#include "hedgerow/collective/collective.h"
#include "hedgerow/core/context.h"

namespace hedgerow {

struct Outcomes {
  std::span<const double> scores;   // raw: log-odds, for a classifier
  std::span<const double> labels;   // 0 or 1, for a classifier
  std::span<const double> weights;  // empty for equal weights
};

// The metrics of an objective. The first is its loss.
std::vector<std::string> metrics_of(std::string_view objective);

inline bool higher_is_better(std::string_view metric) { return metric == "auc"; }

// The exact value over all ranks' rows, whatever their order. AUC is NaN if there is one class.
double compute_metric(std::string_view metric, const Outcomes& outcomes, Context& context,
                      Collective& collective = solo());

}  // namespace hedgerow
