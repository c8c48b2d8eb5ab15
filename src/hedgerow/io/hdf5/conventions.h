// Where files keep their tables: plain datasets, compound types, groups, AnnData and 10x.
#pragma once

#include <span>
#include <string>

#include "hedgerow/io/hdf5/slab.h"

namespace hedgerow::hdf5 {

// The slabs at `paths` or, with none given, those of the file's only table. They have equal rows.
Slabs find_slabs(const Object& root, std::span<const std::string> paths);

}  // namespace hedgerow::hdf5
