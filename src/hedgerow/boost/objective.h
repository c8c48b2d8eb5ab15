#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "hedgerow/collective/collective.h"
#include "hedgerow/model/examples.h"

namespace hedgerow {

// A loss, and the state it keeps for each row: the least from which the row's gradient can be
// computed. Gradients are never stored, since computing them costs less than moving them.
class Objective {
 public:
  virtual ~Objective() = default;

  // Bytes for each row: 4 or 8.
  virtual size_t state_size() const = 0;

  // Whether gradients have a natural scale, against which 16 bits may be enough. A residual has
  // none: it can be mostly a large constant, with what is to be learned in its last digits.
  virtual bool has_bounded_gradients() const = 0;

  // The constant that minimises the loss.
  virtual double fit_intercept(const Examples& examples, Context& context,
                               Collective& collective) const = 0;

  virtual void start(std::span<const double> labels, std::span<const double> scores,
                     std::byte* states) const = 0;
  virtual void add_to_scores(double value, std::byte* states, size_t rows) const = 0;
  virtual void derive(const std::byte* states, size_t rows, float* gradients,
                      float* hessians) const = 0;

  // A score and a label that have the same loss as the row.
  struct Outcome {
    double score;
    double label;
  };
  virtual Outcome outcome(const std::byte* state) const = 0;
};

std::unique_ptr<Objective> make_objective(const Model& model);

}  // namespace hedgerow
