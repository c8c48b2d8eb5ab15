// Results as the commands print them: aligned text, or JSON.
#pragma once

#include <string>

#include "hedgerow/boost/cross_validation.h"
#include "hedgerow/data/summary.h"
#include "hedgerow/explain/dependence.h"
#include "hedgerow/model/predictor.h"
#include "hedgerow/store/store.h"

namespace hedgerow::cli {

std::string report(const Evaluation& evaluation, bool as_json);
std::string report(std::span<const Fold> folds, bool as_json);
std::string report(const Summary& summary, bool as_json);
std::string report(const Model& model, bool as_json);
std::string report(const Model& model, const Dependence& dependence, bool as_json);
std::string report(const Prepared& prepared, bool as_json);
std::string report(std::span<const Store::Status> entries, bool as_json);
std::string report(const Store::Pruned& pruned, bool as_json);

// `mean_contributions` are by input, or empty.
std::string report_importance(const Model& model, std::span<const double> mean_contributions,
                              bool as_json);

// "trained 100 trees on 5,000 rows (...)"
std::string describe_fit(const Model& model);

}  // namespace hedgerow::cli
