#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "hedgerow/boost/problem/problem.h"
#include "hedgerow/io/folder.h"
#include "hedgerow/store/lock.h"

namespace hedgerow {

// A named fit that keeps a checkpoint and a log of its metric in a store, and so can be resumed.
class Run {
 public:
  // `problem` must have its bins and its intercept. Fails if another process has the run. Each
  // `trial` has a checkpoint of its own; the real fit is number zero.
  Run(const Problem& problem, const Parameters& parameters, const Job& job, int trial);

  // Gives `model` the saved trees and history, up to `most_rounds`, if there are any. Fails if they
  // come from other data or parameters.
  void restore(Model& model, size_t most_rounds);

  void save_if_due(const Model& model);
  void save(const Model& model);

 private:
  using Clock = std::chrono::steady_clock;

  const Job& job_;
  std::string name_;
  std::string prefix_;  // of its files
  Folder folder_;
  std::shared_ptr<void> lock_;  // only the first rank has it, and writes
  std::string fingerprint_;
  std::chrono::duration<double> interval_;
  Clock::time_point last_saved_ = Clock::now();
  size_t saved_trees_ = 0;
};

}  // namespace hedgerow
