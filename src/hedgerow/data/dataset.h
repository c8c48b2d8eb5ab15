#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "hedgerow/data/lineage.h"
#include "hedgerow/io/listing.h"
#include "hedgerow/io/read_options.h"
#include "hedgerow/io/source.h"

namespace hedgerow {

// Somewhere to keep what has been computed from a dataset's rows, such as its bins.
class DerivedCache {
 public:
  virtual ~DerivedCache() = default;
  virtual std::optional<std::string> get(const std::string& key) const = 0;
  virtual void put(const std::string& key, std::string_view bytes) const = 0;
};

// A table that has been described but not read: a cheap handle. Its operations are lazy, and keep
// the order of the rows. Its partitions are equal runs of consecutive rows.
class Dataset {
 public:
  // For data in memory, which is known by its content.
  explicit Dataset(const std::shared_ptr<const Source>& source);
  Dataset(std::shared_ptr<const Source> source, Lineage lineage, ReadOptions options = {});

  const Source& source() const { return *source_; }
  const std::shared_ptr<const Source>& shared_source() const { return source_; }
  const std::vector<std::string>& names() const { return source_->names(); }
  const ReadOptions& read_options() const { return options_; }
  const Lineage& lineage() const { return *lineage_; }

  // The number of columns, apart from those that `with_column` added.
  size_t own_width() const { return width_; }

  uint64_t count_rows(Context& context) const;

  // Adds the only column of `values`, which must turn out to have as many rows.
  Dataset with_column(const std::string& name, const Dataset& values) const;

  Dataset select(std::span<const std::string> columns) const;

  // The rows that pass comparisons such as "year>=2020".
  Dataset filter(std::span<const std::string> conditions) const;

  // These rows, then those of `other`, whose columns are matched by name.
  Dataset unite(const Dataset& other) const;

  // The rest, and about `fraction` of the rows, chosen by their content.
  std::pair<Dataset, Dataset> split(double fraction, int64_t seed) const;

  Dataset repartition(int64_t partitions) const;
  Dataset coalesce(int64_t at_most) const;
  Dataset partition(int64_t index) const;

  // One step further. `identity` must tell this step from any that could give other rows.
  Dataset derive(std::shared_ptr<const Source> source, std::string operation,
                 std::string identity) const;
  Dataset derive(std::shared_ptr<const Source> source, Lineage step) const;

  // Null unless the rows come from a store.
  std::shared_ptr<const DerivedCache> derived_cache;

 private:
  std::shared_ptr<const Source> source_;
  std::shared_ptr<const Lineage> lineage_;
  ReadOptions options_;
  size_t width_;
};

// Opens a file, a directory, a glob or a URL.
Dataset read(const std::string& location, const ReadOptions& options = {});
Dataset read(const Listing& files, ReadOptions options, Context& context);

// Borrows columns in memory. Without names they are x0, x1, ...
Dataset from_columns(const std::vector<Column>& columns, std::vector<std::string> names = {});

}  // namespace hedgerow
