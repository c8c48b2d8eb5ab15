#include "hedgerow/model/metrics.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "hedgerow/core/portable_math.h"
#include "hedgerow/data/keys.h"

namespace hedgerow {
namespace {

double weight_at(const Outcomes& outcomes, size_t row) {
  return outcomes.weights.empty() ? 1 : outcomes.weights[row];
}

template <class Loss>
double mean_loss(const Outcomes& outcomes, Context& context, Collective& collective, Loss loss) {
  constexpr size_t run = 8192;
  const size_t rows = outcomes.scores.size();
  std::vector<std::array<ExactSum, 2>> partial(context.threads());
  context.parallel_for((rows + run - 1) / run, [&](size_t task) {
    auto& [losses, weights] = partial[context.worker()];
    for (size_t row = task * run; row < std::min(rows, (task + 1) * run); ++row) {
      losses.add(weight_at(outcomes, row) * loss(outcomes.scores[row], outcomes.labels[row]));
      weights.add(weight_at(outcomes, row));
    }
  });
  const auto [total_loss, total_weight] = exact_totals(partial, collective);
  return total_loss / total_weight;
}

// The chance that a positive row outscores a negative one, with ties counting half.
double area_under_curve(const Outcomes& outcomes, Context& context, Collective& collective) {
  // Sorting on the weight as well fixes the order in which weights are added.
  std::array<std::vector<hwy::uint128_t>, 2> by_class;
  for (size_t row = 0; row < outcomes.scores.size(); ++row) {
    const uint64_t key = static_cast<uint64_t>(real_key(outcomes.scores[row])) ^ uint64_t { 1 }
                                                                                     << 63;
    by_class[outcomes.labels[row] != 0 ? 1 : 0].push_back(
        {std::bit_cast<uint64_t>(weight_at(outcomes, row)), key});
  }
  for (auto& rows : by_class) rows = collective.concatenate(std::move(rows));
  context.parallel_for(by_class.size(), [&](size_t c) {
    hwy::Sorter()(by_class[c].data(), by_class[c].size(), hwy::SortAscending());
  });

  struct Cursor {
    size_t position = 0;
    double weight = 0;
  };
  const auto& [negatives, positives] = by_class;
  const auto advance_below = [](Cursor& cursor, const auto& rows, uint64_t key) {
    for (; cursor.position < rows.size() && rows[cursor.position].hi < key; ++cursor.position) {
      cursor.weight += std::bit_cast<double>(rows[cursor.position].lo);
    }
  };
  Cursor below;
  Cursor not_above;
  ExactSum area;
  ExactSum positive_weight;
  for (const hwy::uint128_t& row : positives) {
    advance_below(below, negatives, row.hi);
    advance_below(not_above, negatives, row.hi + 1);
    area.add(std::bit_cast<double>(row.lo) * (below.weight + not_above.weight) / 2);
    positive_weight.add(std::bit_cast<double>(row.lo));
  }
  advance_below(below, negatives, UINT64_MAX);
  return area.value() / (positive_weight.value() * below.weight);
}

}  // namespace

std::vector<std::string> metrics_of(std::string_view objective) {
  if (objective == "logistic") return {"log_loss", "auc"};
  return {"rmse"};
}

double compute_metric(std::string_view metric, const Outcomes& outcomes, Context& context,
                      Collective& collective) {
  if (metric == "auc") return area_under_curve(outcomes, context, collective);
  if (metric == "log_loss") {
    return mean_loss(outcomes, context, collective, [](double score, double label) {
      return portable::softplus(label != 0 ? -score : score);
    });
  }
  return std::sqrt(mean_loss(outcomes, context, collective, [](double score, double label) {
    return (score - label) * (score - label);
  }));
}

}  // namespace hedgerow
