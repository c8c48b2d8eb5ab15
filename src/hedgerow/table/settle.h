#pragma once

#include "hedgerow/core/memory_budget.h"
#include "hedgerow/table/table.h"

namespace hedgerow {

// Makes a batch fit to be kept for long: its values are counted against the budget or, if the
// tables' share is spent, moved to disk. Dictionaries stay in memory.
void settle(Batch& batch, MemoryBudget& budget);

}  // namespace hedgerow
