#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "hedgerow/core/context.h"
#include "hedgerow/io/output.h"

namespace hedgerow {

// Writes text(0), text(1), ... in order, making a few at a time in parallel.
inline void write_in_order(size_t count, Output& output, Context& context,
                           const std::function<std::string(size_t)>& text) {
  const size_t wave = 4 * context.threads();
  for (size_t first = 0; first < count; first += wave) {
    std::vector<std::string> texts(std::min(wave, count - first));
    context.parallel_for(texts.size(), [&](size_t i) { texts[i] = text(first + i); });
    for (const std::string& part : texts) output.write(part);
  }
}

}  // namespace hedgerow
