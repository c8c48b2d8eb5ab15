// The HDF5 C library, made safe to use: owned identifiers, one lock, and errors as exceptions.
#pragma once

#include <hdf5.h>

#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hedgerow::hdf5 {

// Held around every call, since most builds of the library are not thread-safe. It may nest.
class Lock {
 public:
  Lock();

 private:
  std::scoped_lock<std::recursive_mutex> held_;
};

// Fails with the library's own account of its last error.
[[noreturn]] void fail_in_library(std::string_view where);

template <class Result>
Result check(Result result, std::string_view where) {
  if (result < 0) fail_in_library(where);
  return result;
}

class Id {
 public:
  Id() = default;
  Id(hid_t id, std::string_view where) : id_(check(id, where)) {}
  Id(Id&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Id& operator=(Id&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Id() {
    const Lock lock;
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

// Takes a string that the library allocated.
std::string adopt(char* text);

}  // namespace hedgerow::hdf5
