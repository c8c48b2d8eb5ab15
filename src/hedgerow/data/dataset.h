#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "hedgerow/io/listing.h"
#include "hedgerow/io/read_options.h"
#include "hedgerow/io/source.h"

namespace hedgerow {

// A table that has been opened but not read: a cheap handle.
class Dataset {
 public:
  explicit Dataset(std::shared_ptr<const Source> source, ReadOptions options = {})
      : source_(std::move(source)), options_(std::move(options)), width_(source_->names().size()) {}

  const Source& source() const { return *source_; }
  const std::vector<std::string>& names() const { return source_->names(); }
  const ReadOptions& read_options() const { return options_; }

  // The number of columns, apart from those that `with_column` added.
  size_t own_width() const { return width_; }

  uint64_t count_rows(Context& context) const;

  // Adds the only column of `values`, which must turn out to have as many rows.
  Dataset with_column(const std::string& name, const Dataset& values) const;

 private:
  std::shared_ptr<const Source> source_;
  ReadOptions options_;
  size_t width_;
};

// Opens a file, a directory, a glob or a URL.
Dataset read(const std::string& location, const ReadOptions& options = {});
Dataset read(Listing files, ReadOptions options, Context& context);

// Borrows columns in memory. Without names they are x0, x1, ...
Dataset from_columns(const std::vector<Column>& columns, std::vector<std::string> names = {});

}  // namespace hedgerow
