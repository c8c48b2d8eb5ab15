// The sources behind a dataset's operations.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "hedgerow/io/source.h"

namespace hedgerow {

using SourcePointer = std::shared_ptr<const Source>;

SourcePointer union_source(SourcePointer first, SourcePointer second);

// The rest, and the fraction.
std::pair<SourcePointer, SourcePointer> split_sources(const SourcePointer& base, double fraction,
                                                      int64_t seed);

// One of `count` equal runs of rows.
SourcePointer partition_source(SourcePointer base, size_t index, size_t count);

}  // namespace hedgerow
