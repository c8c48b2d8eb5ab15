// From data and a formula to labelled examples, and a model that lacks only its trees.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "hedgerow/boost/job.h"
#include "hedgerow/data/holdout.h"
#include "hedgerow/model/examples.h"

namespace hedgerow {

struct Problem {
  Model model;
  Examples train;  // without the rows of weight zero
  std::optional<Examples> valid;
  bool weighted = false;
  bool is_continued = false;                   // the model's features and intercepts are settled
  std::vector<std::set<std::string>> circles;  // of columns that may interact
  Table statistic_bins;                        // see BinnedTable

  // Moves the marked rows out of `train`.
  Examples hold_out(const RowMarks& marks, Context& context);
};

// Each rank brings its own rows, and all get the same model, with its bins.
Problem pose_problem(const Dataset& data, std::string_view formula, const Parameters& parameters,
                     const Job& job);

}  // namespace hedgerow
