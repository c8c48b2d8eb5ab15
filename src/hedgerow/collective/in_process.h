#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "hedgerow/collective/collective.h"

namespace hedgerow {

// Ranks that are threads of one process.
class InProcessGroup {
 public:
  explicit InProcessGroup(size_t size);
  ~InProcessGroup();

  Collective& operator[](size_t rank) { return *members_[rank]; }

  // The rounds completed so far.
  uint64_t rounds() const;

 private:
  class Meeting;
  class Member;

  std::unique_ptr<Meeting> meeting_;
  std::vector<std::unique_ptr<Collective>> members_;
};

}  // namespace hedgerow
