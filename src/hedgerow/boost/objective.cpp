#include "hedgerow/boost/objective.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "hedgerow/boost/kernels/losses.h"
#include "hedgerow/core/error.h"
#include "hedgerow/core/portable_math.h"

namespace hedgerow {
namespace {

// The exact weighted sums of the two values that terms(label, offset) gives for each row.
template <class Terms>
std::array<double, 2> weighted_sums(const Examples& examples, Context& context,
                                    Collective& collective, Terms terms) {
  constexpr size_t run_rows = 2048;
  const std::vector<RowRun> runs = examples.table.runs(run_rows);
  std::vector<std::array<ExactSum, 2>> partial(context.threads());
  context.parallel_for(runs.size(), [&](size_t r) {
    const RowRun& run = runs[r];
    std::array<double, run_rows> labels;
    std::array<double, run_rows> offsets;
    std::array<double, run_rows> weights;
    examples.labels(run.batch).read(run.first, {labels.data(), run.count});
    examples.offsets(run.batch).read(run.first, {offsets.data(), run.count});
    examples.weights(run.batch).read(run.first, {weights.data(), run.count});
    std::array<ExactSum, 2>& sums = partial[context.worker()];
    for (size_t i = 0; i < run.count; ++i) {
      const auto [first, second] = terms(labels[i], offsets[i]);
      sums[0].add(weights[i] * first);
      sums[1].add(weights[i] * second);
    }
  });
  return exact_totals(partial, collective);
}

// The state is the residual, score minus label, which is also the gradient.
class SquaredError : public Objective {
 public:
  size_t state_size() const override { return sizeof(double); }
  bool has_bounded_gradients() const override { return false; }

  double fit_intercept(const Examples& examples, Context& context,
                       Collective& collective) const override {
    const auto [sum, weight] =
        weighted_sums(examples, context, collective,
                      [](double label, double offset) { return std::pair(label - offset, 1.0); });
    return sum / weight;
  }

  void start(std::span<const double> labels, std::span<const double> scores,
             std::byte* states) const override {
    std::ranges::transform(scores, labels, reinterpret_cast<double*>(states), std::minus());
  }

  void add_to_scores(double value, std::byte* states, size_t rows) const override {
    for (double& residual : std::span(reinterpret_cast<double*>(states), rows)) residual += value;
  }

  void derive(const std::byte* states, size_t rows, float* gradients,
              float* hessians) const override {
    kernels::derive_squared_error(reinterpret_cast<const double*>(states), rows, gradients,
                                  hessians);
  }

  Outcome outcome(const std::byte* state) const override {
    return {*reinterpret_cast<const double*>(state), 0};
  }
};

// The state is the score in single precision, with the label in place of its last bit.
class Logistic : public Objective {
 public:
  explicit Logistic(bool has_offsets) : has_offsets_(has_offsets) {}

  size_t state_size() const override { return sizeof(uint32_t); }
  bool has_bounded_gradients() const override { return true; }

  double fit_intercept(const Examples& examples, Context& context,
                       Collective& collective) const override {
    const auto [positive, negative] =
        weighted_sums(examples, context, collective,
                      [](double label, double /*offset*/) { return std::pair(label, 1 - label); });
    if (positive == 0 || negative == 0) {
      fail(
          ErrorKind::data,
          "the rows left to train on, past those held out or of weight zero, are all of one class");
    }
    double intercept = portable::log(positive) - portable::log(negative);
    // With offsets there is no closed form. The limit on a Newton step keeps it from overshooting.
    for (int round = 0; has_offsets_ && round < 100; ++round) {
      const auto [slope, curvature] =
          weighted_sums(examples, context, collective, [&](double label, double offset) {
            const double p = portable::sigmoid(intercept + offset);
            return std::pair(p - label, p * (1 - p));
          });
      if (std::abs(slope) <= 1e-10 * curvature) break;
      intercept -= std::clamp(slope / curvature, -2.0, 2.0);
    }
    return intercept;
  }

  void start(std::span<const double> labels, std::span<const double> scores,
             std::byte* states) const override {
    std::ranges::transform(scores, labels, reinterpret_cast<uint32_t*>(states),
                           [](double score, double label) {
                             return (std::bit_cast<uint32_t>(static_cast<float>(score)) & ~1U) |
                                    (label != 0 ? 1U : 0U);
                           });
  }

  void add_to_scores(double value, std::byte* states, size_t rows) const override {
    kernels::add_logistic(static_cast<float>(value), reinterpret_cast<uint32_t*>(states), rows);
  }

  void derive(const std::byte* states, size_t rows, float* gradients,
              float* hessians) const override {
    kernels::derive_logistic(reinterpret_cast<const uint32_t*>(states), rows, gradients, hessians);
  }

  Outcome outcome(const std::byte* state) const override {
    const uint32_t bits = *reinterpret_cast<const uint32_t*>(state);
    return {std::bit_cast<float>(bits & ~1U), static_cast<double>(bits & 1U)};
  }

 private:
  bool has_offsets_;
};

}  // namespace

std::unique_ptr<Objective> make_objective(const Model& model) {
  if (model.objective == "logistic") return std::make_unique<Logistic>(!model.offsets.empty());
  return std::make_unique<SquaredError>();
}

}  // namespace hedgerow
