// From data and a formula to labelled examples, and a model that lacks only its bins and trees.
#pragma once

#include <optional>
#include <string_view>

#include "hedgerow/boost/parameters.h"
#include "hedgerow/collective/collective.h"
#include "hedgerow/data/dataset.h"
#include "hedgerow/model/examples.h"

namespace hedgerow {

struct Problem {
  Model model;
  Examples train;  // without the rows of weight zero
  std::optional<Examples> valid;
  bool weighted = false;
};

// Each rank brings its own rows, and all get the same model.
Problem pose_problem(const Dataset& data, std::string_view formula,
                     const std::optional<Dataset>& valid, const Parameters& parameters,
                     Context& context, Collective& collective);

}  // namespace hedgerow
