#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "hedgerow/core/buffer.h"

namespace hedgerow {

// Gives out buffers, and takes the large ones back when their last reference goes: the system
// takes longer to clear fresh pages than a batch takes to fill them.
class Recycler {
 public:
  Buffer<std::byte> take(size_t size) const;

 private:
  struct Shelf {
    std::mutex mutex;
    std::vector<Buffer<std::byte>> spare;
  };

  std::shared_ptr<Shelf> shelf_ = std::make_shared<Shelf>();
};

}  // namespace hedgerow
