#pragma once

#include <optional>
#include <string_view>

#include "hedgerow/boost/parameters.h"
#include "hedgerow/collective/collective.h"
#include "hedgerow/core/context.h"
#include "hedgerow/data/dataset.h"
#include "hedgerow/model/model.h"

namespace hedgerow {

// What a training job can be given besides its parameters.
struct TrainingSetup {
  std::optional<Dataset> valid;  // in place of Parameters::valid
  Observer observer;
  Collective* collective = &solo();
};

// Trains on `data`. With several ranks, each passes its own rows and the same formula and
// parameters, and each gets the model that one rank would get from all the rows.
Model train(const Dataset& data, std::string_view formula, const Parameters& parameters = {},
            const TrainingSetup& setup = {});

}  // namespace hedgerow
