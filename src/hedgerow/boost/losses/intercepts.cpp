#include "hedgerow/boost/losses/intercepts.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "hedgerow/boost/losses/objective.h"
#include "hedgerow/boost/losses/quantiles.h"
#include "hedgerow/core/portable_math.h"

namespace hedgerow {
namespace {

struct Summariser {
  const Examples& examples;
  Context& context;
  Collective& collective;

  // Calls begin_run()(label, offset, weight) for each row.
  template <class BeginRun>
  void for_each_row(BeginRun begin_run) const {
    constexpr size_t run_rows = 2048;
    const std::vector<RowRun> runs = examples.table.runs(run_rows);
    context.parallel_for(runs.size(), [&](size_t r) {
      const RowRun& run = runs[r];
      std::array<double, run_rows> labels;
      std::array<double, run_rows> offsets;
      std::array<double, run_rows> weights;
      examples.labels(run.batch).read(run.first, {labels.data(), run.count});
      examples.offsets(run.batch).read(run.first, {offsets.data(), run.count});
      examples.weights(run.batch).read(run.first, {weights.data(), run.count});
      auto visit = begin_run();
      for (size_t i = 0; i < run.count; ++i) visit(labels[i], offsets[i], weights[i]);
    });
  }

  // The weighted sums of the two values that terms(label, offset) gives for each row.
  template <class Terms>
  std::array<double, 2> sums(Terms terms) const {
    std::vector<std::array<ExactSum, 2>> partial(context.threads());
    for_each_row([&] {
      return
          [&terms, &own = partial[context.worker()]](double label, double offset, double weight) {
            const auto [first, second] = terms(label, offset);
            own[0].add(weight * first);
            own[1].add(weight * second);
          };
    });
    return exact_totals(partial, collective);
  }

  // Of the values of error(label - offset).
  template <class Error>
  double quantile(double share, Error error) const {
    const double total_weight =
        sums([](double /*label*/, double /*offset*/) { return std::pair(1.0, 0.0); })[0];
    QuantileSearch search(1, share, total_weight * 0x1p-60, context, collective);
    do {
      for_each_row([&] {
        return [&error, count = search.counter(0)](double label, double offset, double weight) {
          count(error(label - offset), weight);
        };
      });
    } while (search.advance());
    return search.result(0);
  }

  double log_odds(bool has_offsets) const {
    const std::vector<double> weights = weights_by_class(examples, 2, context, collective);
    double intercept = portable::log(weights[1]) - portable::log(weights[0]);
    // With offsets there is no closed form. The limit on a Newton step keeps it from overshooting.
    for (int round = 0; has_offsets && std::isfinite(intercept) && round < 100; ++round) {
      const auto [slope, curvature] = sums([&](double label, double offset) {
        const double p = portable::sigmoid(intercept + offset);
        return std::pair(p - label, p * (1 - p));
      });
      if (std::abs(slope) <= 1e-10 * curvature) break;
      intercept -= std::clamp(slope / curvature, -2.0, 2.0);
    }
    return intercept;
  }

  // A class whose rows are all held out is taken to have half a row of the lightest other class.
  std::vector<double> log_shares(size_t classes) const {
    std::vector<double> weights = weights_by_class(examples, classes, context, collective);
    double total = 0;
    double least = 1;
    for (const double weight : weights) {
      total += weight;
      least = weight > 0 ? std::min(least, weight) : least;
    }
    for (double& weight : weights) weight = portable::log(std::max(weight, least / 2) / total);
    return weights;
  }
};

}  // namespace

std::vector<double> weights_by_class(const Examples& examples, size_t classes, Context& context,
                                     Collective& collective) {
  // Rows of weight one, as most are, are only counted.
  struct alignas(64) Tally {
    ExactSum weights;
    int64_t ones = 0;
  };
  std::vector partial(context.threads(), std::vector<Tally>(classes));
  Summariser{examples, context, collective}.for_each_row([&] {
    return
        [own = partial[context.worker()].data()](double label, double /*offset*/, double weight) {
          if (weight == 1) {
            ++own[static_cast<int>(label)].ones;
          } else {
            own[static_cast<int>(label)].weights.add(weight);
          }
        };
  });
  std::vector<ExactSum> totals(classes);
  std::vector<std::span<int64_t>> parts;
  for (size_t c = 0; c < classes; ++c) {
    for (const std::vector<Tally>& own : partial) {
      totals[c].add(own[c].weights);
      totals[c].add(static_cast<double>(own[c].ones));
    }
    parts.push_back(totals[c].digits());
  }
  collective.reduce(parts, Collective::Operation::sum);
  std::vector<double> weights;
  for (const ExactSum& total : totals) weights.push_back(total.value());
  return weights;
}

std::vector<double> fit_intercepts(const Model& model, const Examples& examples, Context& context,
                                   Collective& collective) {
  const Summariser rows{examples, context, collective};
  const std::string& name = model.objective;
  if (name == "lambdarank" || name == "custom") return {0};
  if (name == "logistic") return {rows.log_odds(!model.offsets.empty())};
  if (name == "softmax") return rows.log_shares(model.outputs());
  if (name == "squared_error") {
    const auto [sum, weight] =
        rows.sums([](double label, double offset) { return std::pair(label - offset, 1.0); });
    return {sum / weight};
  }
  if (model.link() != Link::log)
    return {rows.quantile(name == "quantile" ? model.loss_parameter : 0.5, std::identity())};
  const auto [observed, expected] =
      rows.sums([power = tweedie_power(model)](double label, double offset) {
        if (offset == 0) return std::pair(label, 1.0);
        return std::pair(label * portable::exp((1 - power) * offset),
                         portable::exp((2 - power) * offset));
      });
  return {portable::log(observed / expected)};
}

double hessian_scale(const Model& model, const Examples& examples, bool weighted, Context& context,
                     Collective& collective) {
  const Summariser rows{examples, context, collective};
  double scale = 1;
  if (weighted) {
    const double total =
        rows.sums([](double /*label*/, double /*offset*/) { return std::pair(1.0, 0.0); })[0];
    scale = std::min(
        1.0,
        total / static_cast<double>(collective.total(static_cast<int64_t>(examples.table.rows()))));
  }
  if (model.link() != Link::log) return scale;
  const auto [sum, weight] = rows.sums(
      [](double label, double /*offset*/) { return std::pair(label, label > 0 ? 1.0 : 0.0); });
  return sum > 0 ? scale * std::min(1.0, portable::exp((2 - tweedie_power(model)) *
                                                       portable::log(sum / weight)))
                 : scale;
}

double usual_huber_delta(const Examples& examples, Context& context, Collective& collective) {
  const Summariser rows{examples, context, collective};
  const double median = rows.quantile(0.5, std::identity());
  const double deviation =
      rows.quantile(0.5, [&](double value) { return std::abs(value - median); });
  if (deviation > 0) return 2 * deviation;
  // Most labels are equal, so the scale is that of the others.
  const auto [sum, weight] = rows.sums([&](double label, double offset) {
    return std::pair(std::abs(label - offset - median), label - offset != median ? 1.0 : 0.0);
  });
  return weight > 0 ? sum / weight : 1;
}

}  // namespace hedgerow
