#pragma once

#include <cstddef>

namespace hedgerow {

struct Range {
  size_t begin = 0;
  size_t end = 0;

  size_t size() const { return end - begin; }
};

}  // namespace hedgerow
