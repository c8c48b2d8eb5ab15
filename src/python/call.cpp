#include "python/call.h"

#include <new>

namespace hedgerow::python {
namespace {

nb::object helper(const char* module, const char* name) {
  return nb::module_::import_(module).attr(name);
}

// Paths need not be UTF-8.
nb::object decoded(std::string_view text) {
  return nb::steal(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

void raise(ErrorKind kind, std::string_view message) {
  constexpr const char* classes[] = {"UsageError", "DataError",        "NotFoundError",
                                     "FileError",  "OutOfMemoryError", "Error"};
  PyErr_SetObject(helper("hedgerow.errors", classes[static_cast<size_t>(kind)]).ptr(),
                  decoded(message).ptr());
}

}  // namespace

Call::Call(bool verbose) {
  if (!verbose) return;
  const auto write = [](std::string_view text) {
    const nb::gil_scoped_acquire lock;
    helper("hedgerow._console", "write")(decoded(text));
  };
  console_.emplace(write, nb::cast<size_t>(helper("hedgerow._console", "columns")()));
}

Observer Call::observer() {
  return {[this](const Progress& progress) {
            if (console_) console_->show(progress);
          },
          [this](std::string_view message) { messages_.emplace_back(message); },
          [this] {
            const nb::gil_scoped_acquire lock;
            if (PyErr_CheckSignals() != 0) signal_ = std::make_exception_ptr(nb::python_error());
            return signal_ != nullptr;
          }};
}

void Call::finish(const std::exception_ptr& failure) {
  if (console_) console_->clear();
  if (signal_ || failure) std::rethrow_exception(signal_ ? signal_ : failure);
  for (const std::string& message : messages_)
    helper("hedgerow._console", "warn")(decoded(message));
}

void register_errors() {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      raise(error.kind(), error.what());
    } catch (const std::bad_alloc&) {
      raise(ErrorKind::memory, "out of memory");
    }
  });
}

}  // namespace hedgerow::python
