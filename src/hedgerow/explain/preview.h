#pragma once

#include <string>

#include "hedgerow/data/dataset.h"

namespace hedgerow {

// The first rows and columns as an HTML table, for a notebook. It reads no further than those.
std::string preview_html(const Dataset& data, Context& context);

}  // namespace hedgerow
