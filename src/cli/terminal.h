#pragma once

#include <string_view>

#include "hedgerow/core/console.h"

namespace hedgerow::cli {

// Standard output for results, standard error for everything else, and the signals that stop a job.
class Terminal {
 public:
  Terminal();

  // From now on, SIGINT and SIGTERM stop the job in good order, so that it leaves no partial file.
  Observer observer();

  // If one did, dies of it, so that a calling script stops too.
  void end_if_signalled();

  void print(std::string_view result);
  void say(std::string_view message) { console_.message(message); }
  void clear_progress() { console_.clear(); }

 private:
  Console console_;
};

}  // namespace hedgerow::cli
