#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "hedgerow/boost/parameters.h"
#include "hedgerow/collective/collective.h"
#include "hedgerow/core/context.h"
#include "hedgerow/data/dataset.h"
#include "hedgerow/model/model.h"

namespace hedgerow {

// The user's own loss: from one rank's labels and raw scores, it fills in gradients and hessians.
using CustomLoss =
    std::function<void(std::span<const double> labels, std::span<const double> scores,
                       std::span<double> gradients, std::span<double> hessians)>;

// What a training job can be given besides its parameters.
struct TrainingSetup {
  std::optional<Dataset> valid;  // in place of Parameters::valid
  Observer observer;
  Collective* collective = &solo();
  const Model* start_from = nullptr;  // in place of Parameters::start_from
  CustomLoss objective;               // in place of Parameters::objective

  // Sees the model after each of its rounds, and returns true to stop there. All ranks must agree.
  std::function<bool(const Model&)> after_round;

  // Is told what was chosen where `trees` is unset, in place of the observer.
  std::function<void(std::string_view)> announce;
};

// Trains on `data`. With several ranks, each passes its own rows and the same formula and
// parameters, and each gets the model that one rank would get from all the rows.
Model train(const Dataset& data, std::string_view formula, const Parameters& parameters = {},
            const TrainingSetup& setup = {});

}  // namespace hedgerow
