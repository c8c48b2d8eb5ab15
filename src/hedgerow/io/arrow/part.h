#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "hedgerow/io/source.h"

namespace hedgerow {

// A file, or a stream in memory, whose values come as Arrow arrays.
class ArrowPart {
 public:
  // Rows that are decoded together: a row group, or some record batches.
  struct Group {
    int index = 0;
    uint64_t first_row = 0;
    std::vector<size_t> batch_sizes;
  };

  // Gives one field of a group: an array for each batch, in order.
  using ArraySink = std::function<void(const std::shared_ptr<arrow::Array>&)>;
  using FieldReader = std::function<void(int field, const ArraySink&)>;

  virtual ~ArrowPart() = default;

  // With `keep_codes`, text may come as dictionary arrays, whatever the schema says.
  virtual FieldReader open(const Group& group, bool keep_codes) const = 0;

  std::string file;          // empty for data in memory
  bool is_borrowed = false;  // columns may point into its arrays, rather than be compact copies
  std::shared_ptr<arrow::Schema> schema;
  std::vector<Group> groups;

 protected:
  void add_group(int index, uint64_t first_row, uint64_t rows);
};

// The parts one after another. Columns are matched by name, and are missing where a part lacks one.
std::shared_ptr<Source> parts_source(std::vector<std::shared_ptr<const ArrowPart>> parts,
                                     std::string description);

}  // namespace hedgerow
