#include "hedgerow/io/hdf5/library.h"

#include <cerrno>
#include <system_error>

#include "hedgerow/core/error.h"
#include "hedgerow/core/text.h"

namespace hedgerow::hdf5 {
namespace {

std::recursive_mutex& library_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

}  // namespace

Lock::Lock() : held_(library_mutex()) {
  // At exit the library would try again to close a file that a full disk broke, and crash.
  [[maybe_unused]] static const herr_t left_alone = H5dont_atexit();
  // A thread-safe build prints each thread's errors until that thread says otherwise.
  [[maybe_unused]] thread_local const herr_t silenced = H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

void fail_in_library(std::string_view where) {
  const int code = errno;
  std::string innermost = "the HDF5 library failed";
  const auto note = [](unsigned depth, const H5E_error2_t* error, void* text) {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note, &innermost);
  if (innermost.starts_with("file write failed"))
    fail(ErrorKind::io, "cannot write {}: {}", where, std::generic_category().message(code));
  fail(ErrorKind::data, "{}: {}", where, printable(innermost));
}

std::string adopt(char* text) {
  std::string copy = text == nullptr ? "" : text;
  H5free_memory(text);
  return copy;
}

}  // namespace hedgerow::hdf5
