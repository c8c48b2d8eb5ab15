#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "hedgerow/core/context.h"
#include "hedgerow/table/table.h"

namespace hedgerow {

// What the caller knows of a column. Only text formats need it: the others state their types.
enum class Expect : uint8_t {
  anything,
  category,  // numbers mixed with words are text, not a mistake
  number,    // any word is a mistake
  verbatim,  // text as it stands, even if it looks like a number or like "NA"
};

struct ColumnRequest {
  size_t index = 0;
  Expect expect = Expect::anything;
};

using Request = std::span<const ColumnRequest>;

// Somewhere that rows can be read from, any number of times.
class Source {
 public:
  using Sink = std::function<void(Table)>;

  virtual ~Source() = default;

  // For messages: a quoted path, or "the data".
  const std::string& description() const { return description_; }
  const std::vector<std::string>& names() const { return names_; }

  // Without names of its own, a source calls its columns x0, x1, ...
  bool has_names() const { return naming_ == Naming::named; }
  bool is_matrix() const { return naming_ == Naming::matrix; }

  // What was guessed or skipped in opening the source, a sentence each.
  const std::vector<std::string>& notes() const { return notes_; }

  // Delivers the rows in order, in one or more pieces of bounded size that have the same fields.
  // `sink` runs on the calling thread.
  virtual void scan(Request request, Context& context, const Sink& sink) const = 0;

  // All the rows at once.
  virtual Table read(Request request, Context& context) const;

 protected:
  enum class Naming : uint8_t { named, headerless, matrix };

  std::string description_ = "the data";
  std::vector<std::string> names_;
  Naming naming_ = Naming::named;
  std::vector<std::string> notes_;
};

}  // namespace hedgerow
