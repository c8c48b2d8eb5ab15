#include "hedgerow/boost/losses/objective.h"

#include <algorithm>
#include <bit>

#include "hedgerow/boost/kernels/losses.h"
#include "hedgerow/boost/losses/resting_objectives.h"

namespace hedgerow {
namespace {

// The state is the residual, score minus label, of which the gradient is a function.
class ResidualLoss : public Objective {
 public:
  ResidualLoss(double intercept, kernels::Slopes slopes, std::optional<double> leaf_quantile = {},
               double leaf_reach = 0)
      : Objective({.state_size = sizeof(double),
                   .spread = leaf_quantile ? 8 : 0,
                   .has_unit_hessians = true,
                   .leaf_quantile = leaf_quantile,
                   .leaf_reach = leaf_reach}),
        intercept_(intercept),
        slopes_(slopes) {}

  void start(size_t /*position*/, std::span<const double> labels, std::span<const double> offsets,
             std::byte* states) override {
    std::ranges::transform(
        offsets, labels, reinterpret_cast<double*>(states),
        [&](double offset, double label) { return offset + intercept_ - label; });
  }

  void add(uint32_t /*output*/, double value, const Shard& shard, Range rows) override {
    kernels::add_to_residuals(value, reinterpret_cast<double*>(shard.states(rows.begin)),
                              rows.size());
  }

  void derive(const std::byte* states, size_t rows, float* gradients,
              float* hessians) const override {
    kernels::derive_residuals(reinterpret_cast<const double*>(states), rows, slopes_, gradients,
                              hessians);
  }

  Outcome outcome(const std::byte* state) const override {
    return {*reinterpret_cast<const double*>(state), 0};
  }

 private:
  double intercept_;
  kernels::Slopes slopes_;
};

// The state is the score in single precision, with the label in place of its last bit.
class Logistic : public Objective {
 public:
  explicit Logistic(double intercept)
      : Objective({.state_size = sizeof(uint32_t)}), intercept_(intercept) {}

  void start(size_t /*position*/, std::span<const double> labels, std::span<const double> offsets,
             std::byte* states) override {
    std::ranges::transform(
        offsets, labels, reinterpret_cast<uint32_t*>(states), [&](double offset, double label) {
          return (std::bit_cast<uint32_t>(static_cast<float>(offset + intercept_)) & ~1U) |
                 (label != 0 ? 1U : 0U);
        });
  }

  void add(uint32_t /*output*/, double value, const Shard& shard, Range rows) override {
    kernels::add_logistic(static_cast<float>(value),
                          reinterpret_cast<uint32_t*>(shard.states(rows.begin)), rows.size());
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
  double intercept_;
};

// The state is the score and then the label, both in single precision.
class Tweedie : public Objective {
 public:
  Tweedie(double intercept, double power)
      : Objective({.state_size = 2 * sizeof(float), .largest_step = 5}),
        intercept_(intercept),
        power_(static_cast<float>(power)) {}

  void start(size_t /*position*/, std::span<const double> labels, std::span<const double> offsets,
             std::byte* states) override {
    auto* pairs = reinterpret_cast<float*>(states);
    for (size_t i = 0; i < labels.size(); ++i) {
      pairs[2 * i] = static_cast<float>(offsets[i] + intercept_);
      pairs[2 * i + 1] = static_cast<float>(labels[i]);
    }
  }

  void add(uint32_t /*output*/, double value, const Shard& shard, Range rows) override {
    auto* pairs = reinterpret_cast<float*>(shard.states(rows.begin));
    for (size_t i = 0; i < rows.size(); ++i) pairs[2 * i] += static_cast<float>(value);
  }

  void derive(const std::byte* states, size_t rows, float* gradients,
              float* hessians) const override {
    kernels::derive_tweedie(reinterpret_cast<const float*>(states), rows, power_, gradients,
                            hessians);
  }

  Outcome outcome(const std::byte* state) const override {
    const auto* pair = reinterpret_cast<const float*>(state);
    return {pair[0], pair[1]};
  }

 private:
  double intercept_;
  float power_;
};

}  // namespace

std::unique_ptr<Objective> make_objective(const Model& model, const Examples& examples,
                                          const CustomLoss& custom, Context& context) {
  const std::string& name = model.objective;
  const double intercept = model.intercepts[0];
  const double shape = model.loss_parameter;
  constexpr double cliff = 1e300;  // so that only a residual's sign matters
  if (name == "logistic") return std::make_unique<Logistic>(intercept);
  if (name == "softmax") return make_softmax(model, examples, context);
  if (name == "lambdarank") return make_lambdarank(model, examples, context);
  if (name == "custom") return make_custom(custom, examples, context);
  if (model.link() == Link::log) return std::make_unique<Tweedie>(intercept, tweedie_power(model));
  if (name == "huber")
    return std::make_unique<ResidualLoss>(intercept, kernels::Slopes{1, -shape, shape}, 0.5, shape);
  if (name == "absolute_error")
    return std::make_unique<ResidualLoss>(intercept, kernels::Slopes{cliff, -1, 1}, 0.5);
  if (name == "quantile")
    return std::make_unique<ResidualLoss>(intercept, kernels::Slopes{cliff, -shape, 1 - shape},
                                          shape);
  return std::make_unique<ResidualLoss>(intercept, kernels::Slopes{1, -HUGE_VAL, HUGE_VAL});
}

double tweedie_power(const Model& model) {
  return model.objective == "poisson" ? 1 : model.objective == "gamma" ? 2 : model.loss_parameter;
}

}  // namespace hedgerow
