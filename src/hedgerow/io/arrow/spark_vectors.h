#pragma once

#include <memory>

#include "hedgerow/io/source.h"

namespace hedgerow {

// The same source, except that as Arrow each of its groups is one column of Spark's vectors, with
// the metadata by which Spark knows them. A row is sparse wherever that is smaller.
std::shared_ptr<const Source> with_spark_vectors(std::shared_ptr<const Source> source);

}  // namespace hedgerow
