#pragma once

#include <span>
#include <string>

#include "hedgerow/boost/losses/objective.h"
#include "hedgerow/boost/rows/rows.h"
#include "hedgerow/model/groups.h"

namespace hedgerow {

// Keeps the scores of held-out rows up to date as trees are added.
class Validator : private Scores {
 public:
  Validator(const Examples& examples, const Model& model, const Binner& binner,
            const HistogramLayout& histogram, Context& context);

  void add(std::span<const Tree> trees);
  double measure(const std::string& metric, Collective& collective) const;

 private:
  void add(uint32_t output, double value, const Shard& shard, Range rows) override;

  const Model& model_;
  Context& context_;
  Buffer<double> labels_;
  Buffer<double> weights_;
  Buffer<double> scores_;
  Groups groups_;
  Rows rows_;
};

}  // namespace hedgerow
