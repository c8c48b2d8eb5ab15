#pragma once

#include <memory>

#include "hedgerow/io/listing.h"
#include "hedgerow/io/read_options.h"
#include "hedgerow/io/source.h"

namespace hedgerow {

// Opens files of one format as one table.
std::shared_ptr<const Source> open_source(Listing listing, const ReadOptions& options,
                                          Context& context);

}  // namespace hedgerow
