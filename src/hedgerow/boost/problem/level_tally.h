// Measuring statistics, exactly and over all ranks.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "hedgerow/boost/job.h"
#include "hedgerow/model/examples.h"

namespace hedgerow {

struct MeasuredStatistic {
  Statistic statistic;

  // By batch. A row's own label must not show in its bin, or trees would learn to read it there.
  // So the rows are dealt into folds, and each is given the mean of the other folds.
  std::vector<Column> training_bins;
};

// That of the share of one of many classes.
std::string name_of_mean(const Model& model, size_t class_index);

// Calls `keep`, in order, for each of `wanted`, which have only their names and sources. A
// combination with more than `most_keys` keys is left out.
void measure_statistics(std::span<const Statistic> wanted, size_t most_keys, const Model& model,
                        const Examples& examples, int64_t seed, const Job& job,
                        const std::function<void(MeasuredStatistic)>& keep);

}  // namespace hedgerow
