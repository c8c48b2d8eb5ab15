#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "hedgerow/io/source.h"

namespace hedgerow {

// Columns to add to a source.
struct Extension {
  std::vector<Field> fields;

  // One field's values for the `rows` rows of `file` that start at `position` in the whole source.
  std::function<Column(size_t field, const std::string& file, uint64_t position, size_t rows)>
      values;

  // If set, it is told the number of rows at the end of each reading, and may object.
  std::function<void(uint64_t rows)> finish;
  decltype(values) texts;  // the values as they were written, if they were
};

std::shared_ptr<Source> extend(std::shared_ptr<const Source> base, Extension extension);

}  // namespace hedgerow
