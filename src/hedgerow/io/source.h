#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "hedgerow/core/context.h"
#include "hedgerow/core/range.h"
#include "hedgerow/table/table.h"

namespace arrow {
class RecordBatch;
}

namespace hedgerow {

// What the caller knows of a column. Only text formats need it: the others state their types.
enum class Expect : uint8_t {
  anything,
  category,    // numbers mixed with words are text, not a mistake
  number,      // any word is a mistake
  verbatim,    // text as it stands, even if it looks like a number or like "NA"
  whole_list,  // of a column from a list, the lists themselves; only Arrow's formats have them
};

struct ColumnRequest {
  size_t index = 0;
  Expect expect = Expect::anything;
};

using Request = std::span<const ColumnRequest>;

Table select_columns(const Table& table, Request request);

// The columns that one vector, list or matrix was spread into. A formula can name them all at once.
struct ColumnGroup {
  std::string name;
  Range columns;
  bool is_vector = true;  // false for a single column standing in for a group
};

// `groups`, with a group of one for each other column, in the order of the columns.
std::vector<ColumnGroup> with_single_columns(std::span<const ColumnGroup> groups,
                                             std::span<const Field> fields);

struct SparseRows;

// Somewhere that rows can be read from, any number of times. Sinks run on the calling thread.
class Source {
 public:
  using Sink = std::function<void(Table)>;
  using ArrowSink =
      std::function<void(const std::shared_ptr<arrow::RecordBatch>&, const std::string& file)>;

  using SparseSink = std::function<void(const SparseRows&)>;

  virtual ~Source() = default;

  // For messages: a quoted path, or "the data".
  const std::string& description() const { return description_; }
  const std::vector<std::string>& names() const { return names_; }
  const std::vector<ColumnGroup>& groups() const { return groups_; }

  // A sparse matrix may have too many columns to list. It has no `names`, but `find` knows x0,
  // x1...
  uint64_t width() const { return is_too_wide_to_name() ? unnamed_width_ : names_.size(); }
  bool is_too_wide_to_name() const { return unnamed_width_ > 0; }

  // The names; or an error, if there are too many.
  const std::vector<std::string>& all_names() const;

  // Columns that say which row this is, and so are not part of a formula's '.'.
  const std::vector<std::string>& identifiers() const { return identifiers_; }

  // Without names of its own, a source calls its columns x0, x1, ...
  bool has_names() const { return naming_ == Naming::named; }
  bool is_matrix() const { return naming_ == Naming::matrix; }

  // What was guessed or skipped in opening the source, a sentence each.
  const std::vector<std::string>& notes() const { return notes_; }

  // The indices by which to request `wanted`. The error lists every name that is absent.
  virtual std::vector<size_t> find(std::span<const std::string> wanted) const;
  std::vector<ColumnRequest> all_columns() const;

  // Delivers the rows in order, in one or more pieces of bounded size that have the same fields.
  virtual void scan(Request request, Context& context, const Sink& sink) const = 0;

  // The same, for only some of the rows.
  virtual void scan_rows(Request request, Range rows, Context& context, const Sink& sink) const;

  // Delivers a source that is all numbers as a sparse matrix, some rows at a time.
  virtual void scan_sparse(Context& context, const SparseSink& sink) const;

  virtual uint64_t count_rows(Context& context) const;

  // Those that a scan would have. It reads no more than its first piece needs.
  virtual std::vector<Field> fields(Request request, Context& context) const;

  // All the rows at once. Those that the memory budget has no room for are mapped from disk.
  virtual Table read(Request request, Context& context) const;

  // Delivers every column, in one or more record batches. A source that has Arrow's types keeps
  // them, decimals and nested types included.
  virtual void scan_arrow(Context& context, const ArrowSink& sink) const;

  // Whether scan_arrow has more of this column than a scan: digits, a unit, a zone or nesting.
  virtual bool is_richer_in_arrow(size_t /*column*/) const { return false; }

 protected:
  enum class Naming : uint8_t { named, headerless, matrix };

  // Appends `members` to the names, as the group `name`.
  void add_group(std::string name, std::span<const std::string> members);

  std::string description_ = "the data";
  std::vector<std::string> names_;
  std::vector<ColumnGroup> groups_;
  std::vector<std::string> identifiers_;
  Naming naming_ = Naming::named;
  uint64_t unnamed_width_ = 0;
  std::vector<std::string> notes_;
};

}  // namespace hedgerow
