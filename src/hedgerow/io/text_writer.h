#pragma once

#include <functional>
#include <string>

#include "hedgerow/core/context.h"
#include "hedgerow/io/output.h"

namespace hedgerow {

// Writes text(0), text(1), ... in order, making a few at a time in parallel.
inline void write_in_order(size_t count, Output& output, Context& context,
                           const std::function<std::string(size_t)>& text) {
  context.map_in_order(count, 4, text,
                       [&](size_t /*index*/, const std::string& part) { output.write(part); });
}

}  // namespace hedgerow
