#include "hedgerow/model/metrics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "hedgerow/core/portable_math.h"
#include "hedgerow/model/curve_areas.h"

namespace hedgerow {
namespace {

// The weighted mean of what each task adds, through add(value, weight).
template <class Task>
double exact_mean(size_t tasks, Context& context, Collective& collective, Task task) {
  std::vector<std::array<ExactSum, 2>> partial(context.threads());
  context.parallel_for(tasks, [&](size_t index) {
    std::array<ExactSum, 2>& sums = partial[context.worker()];
    task(index, [&](double value, double weight) {
      sums[0].add(weight * value);
      sums[1].add(weight);
    });
  });
  const auto [total, weight] = exact_totals(partial, collective);
  return total / weight;
}

// Rows of equal scores share their ranks' discounts, so their order does not matter.
double normalised_gain(std::span<const uint64_t> rows, const Outcomes& outcomes, size_t top) {
  std::vector<std::pair<double, double>> ranked;
  std::vector<double> gains;
  for (const uint64_t row : rows)
    ranked.emplace_back(outcomes.scores[row],
                        gains.emplace_back(relevance_gain(outcomes.labels[row])));
  const double ideal = ideal_gain(gains, top);
  if (ideal == 0) return 1;
  std::ranges::sort(ranked, std::greater());
  double total = 0;
  for (size_t first = 0, end = 0; first < std::min(top, ranked.size()); first = end) {
    double gain = 0;
    double discount = 0;
    for (; end < ranked.size() && (end == first || ranked[end].first == ranked[first].first);
         ++end) {
      gain += ranked[end].second;
      discount += end < top ? rank_discount(end) : 0;
    }
    total += gain * discount / static_cast<double>(end - first);
  }
  return total / ideal;
}

double ndcg(const Outcomes& outcomes, size_t top, Context& context, Collective& collective) {
  const Groups& groups = *outcomes.groups;
  const std::vector<Range> spans = groups.spans();
  return exact_mean(spans.size(), context, collective, [&](size_t s, auto add) {
    for (size_t group = spans[s].begin; group < spans[s].end; ++group) {
      double weight = 0;
      for (const uint64_t row : groups[group]) weight = std::max(weight, outcomes.weight(row));
      add(normalised_gain(groups[group], outcomes, top), weight);
    }
  });
}

double tweedie_deviance(double score, double label, double power) {
  const double own = label > 0 ? portable::exp((2 - power) * portable::log(label)) : 0;
  return 2 * (own / ((1 - power) * (2 - power)) -
              label * portable::exp((1 - power) * score) / (1 - power) +
              portable::exp((2 - power) * score) / (2 - power));
}

// The first class of those with the highest score.
size_t likeliest_class(const Outcomes& outcomes, size_t row) {
  size_t best = row;
  for (size_t at = row; at < outcomes.scores.size(); at += outcomes.rows()) {
    if (outcomes.scores[at] > outcomes.scores[best]) best = at;
  }
  return best / outcomes.rows();
}

double softmax_loss(const Outcomes& outcomes, size_t row) {
  const auto score = [&](size_t output) { return outcomes.scores[output * outcomes.rows() + row]; };
  const double largest = score(likeliest_class(outcomes, row));
  double total = 0;
  for (size_t at = row; at < outcomes.scores.size(); at += outcomes.rows())
    total += portable::exp(outcomes.scores[at] - largest);
  return portable::log(total) + (largest - score(static_cast<size_t>(outcomes.labels[row])));
}

}  // namespace

bool higher_is_better(std::string_view metric) {
  return metric == "auc" || metric == "average_precision" || metric == "accuracy" ||
         metric == "ndcg";
}

double compute_metric(std::string_view metric, const Model& model, const Outcomes& outcomes,
                      Context& context, Collective& collective) {
  const double shape = model.loss_parameter;
  if (metric == "auc") return curve_areas(outcomes, collective).roc;
  if (metric == "average_precision") return curve_areas(outcomes, collective).precision;
  if (metric == "ndcg") return ndcg(outcomes, static_cast<size_t>(shape), context, collective);

  const auto mean_by_row = [&](auto value_of) {
    constexpr size_t run = 2048;
    return exact_mean(
        (outcomes.rows() + run - 1) / run, context, collective, [&](size_t task, auto add) {
          for (size_t row = task * run; row < std::min(outcomes.rows(), (task + 1) * run); ++row)
            add(value_of(row), outcomes.weight(row));
        });
  };
  const auto mean = [&](auto loss) {
    return mean_by_row(
        [&](size_t row) { return loss(outcomes.scores[row], outcomes.labels[row]); });
  };
  const Link link = model.link();
  if (link == Link::softmax && metric == "accuracy") {
    return mean_by_row([&](size_t row) {
      return likeliest_class(outcomes, row) == static_cast<size_t>(outcomes.labels[row]) ? 1.0
                                                                                         : 0.0;
    });
  }
  if (link == Link::softmax)
    return mean_by_row([&](size_t row) { return softmax_loss(outcomes, row); });
  if (metric == "accuracy")
    return mean([](double score, double label) { return (score > 0) == (label != 0) ? 1.0 : 0.0; });
  if (metric == "log_loss")
    return mean(
        [](double score, double label) { return portable::softplus(label != 0 ? -score : score); });
  if (metric == "poisson_deviance") {
    return mean([](double score, double label) {
      return 2 *
             (portable::exp(score) + (label > 0 ? label * (portable::log(label) - score - 1) : 0));
    });
  }
  if (metric == "gamma_deviance") {
    return mean([](double score, double label) {
      return 2 * (score - portable::log(label) + label * portable::exp(-score) - 1);
    });
  }
  if (metric == "tweedie_deviance")
    return mean([&](double score, double label) { return tweedie_deviance(score, label, shape); });

  const auto mean_of_errors = [&](auto loss) {
    return mean([&](double score, double label) {
      apply_link(link, {&score, 1});
      return loss(score - label);
    });
  };
  if (metric == "mae") return mean_of_errors([](double error) { return std::abs(error); });
  if (metric == "quantile_loss")
    return mean_of_errors([&](double error) { return error * (error > 0 ? 1 - shape : -shape); });
  if (metric == "huber_loss") {
    return mean_of_errors([&](double error) {
      const double bounded = std::min(std::abs(error), shape);
      return bounded * (std::abs(error) - bounded / 2);
    });
  }
  return std::sqrt(mean_of_errors([](double error) { return error * error; }));
}

}  // namespace hedgerow
