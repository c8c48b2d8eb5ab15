#pragma once

#include <string>
#include <string_view>

#include "hedgerow/io/file.h"

namespace hedgerow {

// "csv", "parquet", "arrow", "hdf5" or "libsvm"; empty for an unknown extension.
std::string_view format_of_name(std::string_view name);

// By its name or, failing that, its first bytes. Text that is not libsvm is CSV.
std::string_view format_of(const File& file);

}  // namespace hedgerow
