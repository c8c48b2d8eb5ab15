// Turns Arrow's statuses into errors that name the source.
#pragma once

#include <arrow/result.h>
#include <arrow/status.h>

#include <string_view>
#include <utility>

#include "hedgerow/core/error.h"
#include "hedgerow/core/text.h"

namespace hedgerow {

inline void check(const arrow::Status& status, std::string_view source) {
  if (status.ok()) return;
  // Arrow reports damaged content as an I/O error too; a real one carries an errno as its detail.
  const ErrorKind kind = status.IsOutOfMemory()                  ? ErrorKind::memory
                         : status.IsIOError() && status.detail() ? ErrorKind::io
                                                                 : ErrorKind::data;
  fail(kind, "{}: {}{}", source, printable(status.message()),
       status.detail() ? ": " + printable(status.detail()->ToString()) : "");
}

template <class T>
T check(arrow::Result<T> result, std::string_view source) {
  check(result.status(), source);
  return std::move(result).ValueUnsafe();
}

}  // namespace hedgerow
