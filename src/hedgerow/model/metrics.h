#pragma once

#include <span>
#include <string_view>

#include "hedgerow/collective/collective.h"
#include "hedgerow/core/context.h"
#include "hedgerow/model/groups.h"
#include "hedgerow/model/model.h"

namespace hedgerow {

struct Outcomes {
  std::span<const double> scores;  // raw; with several outputs, all of one output and then the next
  std::span<const double> labels;  // as in Examples
  std::span<const double> weights;  // empty for equal weights
  const Groups* groups = nullptr;   // for ranking; each must lie on one rank

  size_t rows() const { return labels.size(); }
  double weight(size_t row) const { return weights.empty() ? 1 : weights[row]; }
};

bool higher_is_better(std::string_view metric);

// The exact value over all ranks' rows, whatever their order. `metric` is one of the objective's.
// AUC is NaN if there is one class, and average precision if there is no positive row.
double compute_metric(std::string_view metric, const Model& model, const Outcomes& outcomes,
                      Context& context, Collective& collective = solo());

}  // namespace hedgerow
