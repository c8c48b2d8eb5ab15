#include "hedgerow/io/source.h"

#include <utility>

namespace hedgerow {

Table Source::read(Request request, Context& context) const {
  Table table;
  scan(request, context, [&](Table piece) {
    table.fields = std::move(piece.fields);
    for (Batch& batch : piece.batches) table.batches.push_back(std::move(batch));
  });
  return table;
}

}  // namespace hedgerow
