#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "hedgerow/io/condition.h"
#include "hedgerow/io/source.h"

namespace hedgerow {

// The columns or groups `columns` (all, if there are none) of the rows that pass `conditions`.
std::shared_ptr<const Source> subset(std::shared_ptr<const Source> base,
                                     std::span<const std::string> columns,
                                     std::vector<Condition> conditions);

}  // namespace hedgerow
