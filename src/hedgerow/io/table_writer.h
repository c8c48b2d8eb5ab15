#pragma once

#include <memory>
#include <string>

#include "hedgerow/core/context.h"
#include "hedgerow/table/table.h"

namespace hedgerow {

// Writes tables with the same fields, one after another, to a file that appears on `finish`.
class TableWriter {
 public:
  virtual ~TableWriter() = default;
  virtual void write(const Table& table, Context& context) = 0;
  virtual void finish() = 0;
};

// The extension chooses the format. "-" is CSV on standard output.
std::unique_ptr<TableWriter> open_writer(const std::string& path);

}  // namespace hedgerow
