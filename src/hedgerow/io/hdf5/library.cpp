#include "hedgerow/io/hdf5/library.h"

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
  // A thread-safe build prints each thread's errors until that thread says otherwise.
  [[maybe_unused]] thread_local const herr_t silenced = H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

void fail_in_library(std::string_view where) {
  std::string innermost = "the HDF5 library failed";
  const auto note = [](unsigned depth, const H5E_error2_t* error, void* text) {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note, &innermost);
  fail(ErrorKind::data, "{}: {}", where, printable(innermost));
}

std::string adopt(char* text) {
  std::string copy = text == nullptr ? "" : text;
  H5free_memory(text);
  return copy;
}

}  // namespace hedgerow::hdf5
