#pragma once

#include <cmath>
#include <memory>
#include <optional>
#include <span>

#include "hedgerow/boost/rows/shard.h"
#include "hedgerow/boost/train.h"
#include "hedgerow/model/examples.h"

namespace hedgerow {

// Where the leaves of trees add up, for rows that move.
class Scores {
 public:
  virtual ~Scores() = default;

  // Threads may call it at once on different rows.
  virtual void add(uint32_t output, double value, const Shard& shard, Range rows) = 0;
};

// A loss, and the state it keeps with each row: the least from which the row's gradient can be
// computed. Gradients are never stored, since computing them costs less than moving them.
class Objective : public Scores {
 public:
  struct Traits {
    size_t state_size = 0;  // bytes for each row: 4 or 8

    // See Precision. It is zero where gradients have no natural scale, as residuals have none: they
    // can be mostly a large constant, with what is to be learned in their last digits.
    int spread = 8;
    bool has_unit_hessians = false;

    // A gradient depends on more than one score. The scores then rest where the rows began, and
    // each tree needs `prepare`, and then `load` on all its rows.
    bool rests = false;

    double largest_step = HUGE_VAL;  // of a leaf, where a hessian can be far below its gradient

    // If set, the state is a residual, and a leaf takes this quantile of its rows' errors.
    std::optional<double> leaf_quantile;
    double leaf_reach =
        0;  // it then moves by their mean error, each bounded by this (Friedman, 2001)
  };

  explicit Objective(const Traits& own) : traits(own) {}

  // For rows that have these labels and offsets, from a position among the rank's on.
  virtual void start(size_t position, std::span<const double> labels,
                     std::span<const double> offsets, std::byte* states) = 0;

  virtual void prepare(uint32_t /*output*/) {}
  virtual void load(const Shard& /*shard*/, Range /*rows*/) const {}

  virtual void derive(const std::byte* states, size_t rows, float* gradients,
                      float* hessians) const = 0;

  // A score and a label that have the same loss as the row, unless the scores rest.
  struct Outcome {
    double score = 0;
    double label = 0;
  };
  virtual Outcome outcome(const std::byte* /*state*/) const { return {}; }

  const Traits traits;
};

// `model` must have its intercepts.
std::unique_ptr<Objective> make_objective(const Model& model, const Examples& examples,
                                          const CustomLoss& custom, Context& context);

// Of an objective with the log link: Poisson has 1, and gamma 2.
double tweedie_power(const Model& model);

}  // namespace hedgerow
