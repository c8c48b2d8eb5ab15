#pragma once

#include <string_view>

#include "hedgerow/formula/json.h"

namespace hedgerow::exchange {

// Parses UBJSON, or JSON as XGBoost writes it: its NaN and Infinity become null.
Json parse_xgboost_document(std::string_view bytes);

}  // namespace hedgerow::exchange
