#pragma once

#include <nanobind/nanobind.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hedgerow/core/console.h"
#include "hedgerow/core/error.h"
#include "hedgerow/core/option.h"

namespace hedgerow::python {

namespace nb = nanobind;

// One call into the library, made without the interpreter lock. Progress goes to sys.stderr,
// messages become warnings, and a signal's exception (KeyboardInterrupt) stops the job.
class Call {
 public:
  explicit Call(bool verbose);

  // Returns job(observer).
  template <class Job>
  auto run(const Job& job) {
    std::optional<decltype(job(observer()))> result;
    std::exception_ptr failure;
    try {
      const nb::gil_scoped_release unlocked;
      result.emplace(job(observer()));
    } catch (...) {
      failure = std::current_exception();
    }
    finish(failure);
    return std::move(result).value();
  }

 private:
  Observer observer();
  void finish(const std::exception_ptr& failure);

  std::optional<Console> console_;
  std::vector<std::string> messages_;
  std::exception_ptr signal_;
};

// Returns job(context), from a call that shows no progress.
template <class Job>
auto run_job(int64_t threads, const Job& job) {
  return Call(false).run([&](const Observer& observer) {
    Context context(threads, observer);
    if constexpr (std::is_void_v<decltype(job(context))>) {
      job(context);
      return true;
    } else {
      return job(context);
    }
  });
}

// Keyword arguments, each as the texts that the command line would have.
using Keywords = std::map<std::string, std::vector<std::string>>;

template <class Options>
Options parse_keywords(const Keywords& keywords) {
  Options result;
  const std::vector<Option> options = result.options();
  for (const auto& [name, values] : keywords) {
    const Option& option = find_option(options, name);
    if (!values.empty()) option.set(values);
  }
  return result;
}

void register_errors();

}  // namespace hedgerow::python
