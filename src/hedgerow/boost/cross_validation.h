#pragma once

#include <map>
#include <string>
#include <vector>

#include "hedgerow/boost/train.h"

namespace hedgerow {

struct Fold {
  uint64_t rows = 0;  // held out
  uint64_t rounds = 0;
  std::map<std::string, double> metrics;  // on those rows
};

// Trains once for each fold, on the other folds' rows, which are read and cut into bins only once.
// A row's fold comes from a hash of its values, or of its group. Early stopping and trials use
// none of the fold's rows.
std::vector<Fold> cross_validate(const Dataset& data, std::string_view formula, int64_t folds,
                                 const Parameters& parameters = {},
                                 const TrainingSetup& setup = {});

}  // namespace hedgerow
