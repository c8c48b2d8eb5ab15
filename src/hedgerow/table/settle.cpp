#include "hedgerow/table/settle.h"

#include <utility>

namespace hedgerow {
namespace {

// Tables are held while something else is made from them, so most of the budget is left for that.
constexpr double tables_share = 0.3;

size_t padded(size_t bytes) { return (bytes + 7) / 8 * 8; }

}  // namespace

void settle(Batch& batch, MemoryBudget& budget) {
  std::vector<Column*> unsettled;
  size_t bytes = 0;
  for (Column& column : batch.columns) {
    if (column.settled || column.stride == 0) continue;
    column.settled = true;
    unsettled.push_back(&column);
    bytes += padded(column.positions.size_bytes()) + padded(column.value_bytes());
  }
  if (bytes == 0) return;

  if (auto reservation = budget.reserve(bytes, tables_share)) {
    const auto owners =
        std::make_shared<std::vector<std::shared_ptr<const void>>>(1, std::move(reservation));
    for (Column* column : unsettled) owners->push_back(std::exchange(column->owner, owners));
    return;
  }
  std::vector<std::byte> packed(bytes);
  std::byte* out = packed.data();
  for (const Column* column : unsettled) {
    std::ranges::copy(std::as_bytes(column->positions), out);
    out += padded(column->positions.size_bytes());
    column->copy_values(out);
    out += padded(column->value_bytes());
  }
  const std::shared_ptr<const std::byte> spilled = budget.spill(packed);
  const std::byte* at = spilled.get();
  for (Column* column : unsettled) {
    column->positions = {reinterpret_cast<const uint32_t*>(at), column->positions.size()};
    column->data = at += padded(column->positions.size_bytes());
    column->stride = static_cast<ptrdiff_t>(column->value_size());
    column->owner = spilled;
    at += padded(column->value_bytes());
  }
}

}  // namespace hedgerow
