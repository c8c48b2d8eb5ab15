#pragma once

#include <string_view>

#include "hedgerow/store/entry.h"
#include "hedgerow/store/store.h"

namespace hedgerow {

// Writes the files of a new build of `entry`, and returns the manifest that would commit it.
Manifest build_entry(const Entry& entry, const Dataset& data, std::string_view formula,
                     const PrepareOptions& options, Context& context);

}  // namespace hedgerow
