#include "hedgerow/boost/losses/resting_objectives.h"

#include <algorithm>

#include "hedgerow/boost/kernels/losses.h"
#include "hedgerow/boost/losses/lambdarank.h"
#include "hedgerow/core/error.h"
#include "hedgerow/data/row_hash.h"

namespace hedgerow {
namespace {

// Keeps each row's label, scores and next state at its position.
template <class Label, class Score, class State>
class RestingObjective : public Objective {
 public:
  RestingObjective(Traits own, std::vector<double> intercepts, const Examples& examples,
                   Context& context)
      : Objective([&] {
          own.state_size = sizeof(State);
          own.rests = true;
          return own;
        }()),
        context_(context),
        labels_(context.memory().allocate<Label>(examples.table.rows())),
        stride_(2 * WordPlanes::stride_for(labels_.size() / 2 + 1)),
        scores_(context.memory().allocate<Score>(stride_ * intercepts.size())),
        states_(context.memory().allocate<State>(scores_.size())),
        intercepts_(std::move(intercepts)) {}

  void start(size_t position, std::span<const double> labels, std::span<const double> offsets,
             std::byte* /*states*/) override {
    std::ranges::copy(labels, &labels_[position]);
    for (size_t output = 0; output < intercepts_.size(); ++output) {
      std::ranges::transform(offsets, &scores_[output * stride_ + position],
                             [&](double offset) { return offset + intercepts_[output]; });
    }
  }

  void add(uint32_t output, double value, const Shard& shard, Range rows) override {
    shard.for_each_position(rows,
                            [scores = &scores_[output * stride_], step = static_cast<Score>(value)](
                                size_t /*row*/, size_t position) { scores[position] += step; });
  }

  void prepare(uint32_t output) override {
    output_ = output;
    if (output == 0) compute_states();
  }

  void load(const Shard& shard, Range rows) const override {
    shard.for_each_position(
        rows, [to = reinterpret_cast<State*>(shard.states(0)), from = &states_[output_ * stride_]](
                  size_t row, size_t position) { to[row] = from[position]; });
  }

 protected:
  Context& context_;
  Buffer<Label> labels_;
  size_t stride_;  // from one output to the next
  Buffer<Score> scores_;
  Buffer<State> states_;

 private:
  // For all the outputs, from the scores at the start of a round.
  virtual void compute_states() = 0;

  std::vector<double> intercepts_;
  uint32_t output_ = 0;
};

// The state is a class's probability less its label.
class Softmax : public RestingObjective<uint16_t, float, float> {
 public:
  Softmax(const Model& model, const Examples& examples, Context& context)
      : RestingObjective({.largest_step = 10}, model.intercepts, examples, context),
        classes_(model.outputs()) {}

  void derive(const std::byte* states, size_t rows, float* gradients,
              float* hessians) const override {
    // All the classes step at once, which Friedman (2001) allows for with this factor.
    const auto curvature = static_cast<float>(classes_) / static_cast<float>(classes_ - 1);
    kernels::derive_softmax(reinterpret_cast<const float*>(states), rows, curvature, gradients,
                            hessians);
  }

 private:
  void compute_states() override {
    constexpr size_t run = 1024;
    context_.parallel_for((labels_.size() + run - 1) / run, [&](size_t task) {
      const size_t first = task * run;
      kernels::softmax_errors(&scores_[first], &labels_[first],
                              std::min(run, labels_.size() - first), classes_, stride_,
                              &states_[first]);
    });
  }

  size_t classes_;
};

template <class Number>
class StoredDerivatives : public RestingObjective<Number, Number, Derivatives> {
 public:
  using RestingObjective<Number, Number, Derivatives>::RestingObjective;

  void derive(const std::byte* states, size_t rows, float* gradients,
              float* hessians) const override {
    for (const Derivatives& row : std::span(reinterpret_cast<const Derivatives*>(states), rows)) {
      *gradients++ = row.gradient;
      *hessians++ = row.hessian;
    }
  }
};

// Most rows are far down their lists and have next to no gradient, so rounding those does no harm.
class Ranking : public StoredDerivatives<float> {
 public:
  Ranking(const Model& model, const Examples& examples, Context& context)
      : StoredDerivatives({.spread = 13, .largest_step = 10}, model.intercepts, examples, context),
        lambdas_(groups_of(examples, context), examples.all_labels(),
                 static_cast<size_t>(model.loss_parameter), context) {}

 private:
  // Equal scores are ranked by the rows' content, and so not by their order.
  static Groups groups_of(const Examples& examples, Context& context) {
    const std::vector<uint64_t> offsets = examples.table.batch_offsets();
    std::vector<uint64_t> ties(offsets.back());
    context.parallel_for(examples.table.batches.size(), [&](size_t b) {
      std::ranges::copy(hash_rows(examples.table.batches[b], 0), ties.data() + offsets[b]);
    });
    return Groups(examples.all_groups(), ties);
  }

  void compute_states() override { lambdas_.derive(scores_.data(), states_.data()); }

  LambdaRank lambdas_;
};

class Custom : public StoredDerivatives<double> {
 public:
  Custom(const CustomLoss& loss, const Examples& examples, Context& context)
      : StoredDerivatives({.spread = 0}, {0}, examples, context), loss_(loss) {}

 private:
  void compute_states() override {
    std::vector<double> gradients(labels_.size());
    std::vector<double> hessians(labels_.size());
    loss_(labels_, {scores_.data(), labels_.size()}, gradients, hessians);
    for (size_t row = 0; row < labels_.size(); ++row) {
      states_[row] = {static_cast<float>(gradients[row]), static_cast<float>(hessians[row])};
      if (std::isfinite(states_[row].gradient) && std::isfinite(states_[row].hessian) &&
          hessians[row] >= 0)
        continue;
      fail(ErrorKind::data,
           "the objective gave training row {} the gradient {} and the hessian {}; both must be "
           "finite, and the hessian not negative",
           row + 1, gradients[row], hessians[row]);
    }
  }

  const CustomLoss& loss_;
};

}  // namespace

std::unique_ptr<Objective> make_softmax(const Model& model, const Examples& examples,
                                        Context& context) {
  return std::make_unique<Softmax>(model, examples, context);
}

std::unique_ptr<Objective> make_lambdarank(const Model& model, const Examples& examples,
                                           Context& context) {
  return std::make_unique<Ranking>(model, examples, context);
}

std::unique_ptr<Objective> make_custom(const CustomLoss& loss, const Examples& examples,
                                       Context& context) {
  return std::make_unique<Custom>(loss, examples, context);
}

}  // namespace hedgerow
