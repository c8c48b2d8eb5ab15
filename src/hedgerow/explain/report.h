// A model as HTML, with no script and nothing to fetch.
#pragma once

#include <optional>
#include <string>

#include "hedgerow/explain/findings.h"

namespace hedgerow {

// A whole page.
std::string report_html(const Model& model, const std::optional<Findings>& findings);

// A fragment for a notebook: what the model is, its learning curves and its importances.
std::string summary_html(const Model& model);

}  // namespace hedgerow
