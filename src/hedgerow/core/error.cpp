#include "hedgerow/core/error.h"

#include <cerrno>
#include <system_error>

#include "hedgerow/core/text.h"

namespace hedgerow {

void fail_with_errno(std::string_view action, std::string_view path) {
  const int code = errno;
  fail(code == ENOENT ? ErrorKind::not_found : ErrorKind::io, "cannot {} {}: {}", action,
       quote(path), std::generic_category().message(code));
}

}  // namespace hedgerow
