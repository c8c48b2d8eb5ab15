#pragma once

#include <string>

#include "hedgerow/io/source.h"

namespace hedgerow {

// Each group of columns becomes a float64 matrix, and each other column a dataset of its own.
void write_hdf5(const Source& source, const std::string& path, Context& context);

}  // namespace hedgerow
