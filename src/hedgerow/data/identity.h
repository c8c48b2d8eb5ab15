// Texts that change whenever some data does.
#pragma once

#include <string>

#include "hedgerow/io/listing.h"
#include "hedgerow/io/source.h"

namespace hedgerow {

// Each file's full name, size, and time of change or ETag. Fails if the files are no longer those
// that were listed, since what was learned in opening them would be stale.
std::string files_identity(const Listing& listing, Context& context);

// The names, the types and every value of some columns, in order. Saved loader states hold it.
std::string values_identity(const Source& source, Request request, Context& context);

// The same for all the columns, and their groups.
std::string content_identity(const Source& source, Context& context);

}  // namespace hedgerow
