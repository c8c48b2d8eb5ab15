#pragma once

#include <memory>
#include <span>

#include "hedgerow/io/condition.h"
#include "hedgerow/io/listing.h"
#include "hedgerow/io/source.h"

namespace hedgerow {

// The columns that directories named key=value add to the files below them, as Hive and Spark
// write them.
class Partitions {
 public:
  explicit Partitions(const Listing& listing);

  // False if no row of the file can pass.
  bool admits(const File& file, std::span<const Condition> conditions) const;

  // Adds the keys that the files do not also hold as columns.
  std::shared_ptr<const Source> add_to(std::shared_ptr<const Source> source) const;

 private:
  Column value(const Column& by_file, const std::string& file, size_t rows) const;

  std::vector<Field> keys_;
  std::vector<Column> values_;  // by key, with a row for each file
  std::vector<Column> texts_;   // likewise, as they were written
  Interner files_;
};

}  // namespace hedgerow
