#pragma once

#include <string>
#include <vector>

#include "hedgerow/collective/collective.h"
#include "hedgerow/core/buffer.h"
#include "hedgerow/model/binner.h"
#include "hedgerow/model/examples.h"

namespace hedgerow {

// Keeps the validation rows' scores up to date as trees are added.
class Validator {
 public:
  Validator(const Examples& examples, const Model& model, const Binner& binner, Context& context);

  void add(const Tree& tree);
  double measure(const std::string& metric, Collective& collective) const;

 private:
  const Model& model_;
  const BitLayout& layout_;
  Context& context_;
  Buffer<uint64_t> memory_;
  PackedView bins_;
  std::vector<double> scores_;
  std::vector<double> labels_;
  std::vector<double> weights_;
  MemoryBudget::Reservation reservation_;
};

}  // namespace hedgerow
