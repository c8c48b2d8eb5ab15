#include "hedgerow/boost/rows.h"

#include <algorithm>
#include <cmath>

namespace hedgerow {
namespace {

// Of the budget. The rest is for histograms, the model, the code and, at first, the tables' pages.
constexpr double share_while_packing = 0.7;
constexpr double share_while_training = 0.85;

// Enough to keep the threads evenly busy, and more where one would be slow to interrupt or large.
size_t count_shards(size_t rows, size_t row_bytes, const Context& context) {
  constexpr size_t least_rows = 2048;
  constexpr size_t balanced_rows = size_t{1} << 17;
  const size_t threads = context.threads();
  const size_t most_rows =
      std::clamp<size_t>(context.memory().limit() / (8 * threads * row_bytes), 1, size_t{1} << 22);
  const size_t per_thread = std::max(std::clamp<size_t>(rows / threads / balanced_rows, 1, 4),
                                     rows / threads / most_rows + 1);
  return std::clamp<size_t>(rows / least_rows, 1, per_thread * threads);
}

// Packs `run`, which starts at `row` of the shard.
void fill(const Shard& shard, size_t row, const RowRun& run, const Examples& examples,
          double intercept, const Objective& objective) {
  const auto values = [&](const Column& column) {
    std::vector<double> out(run.count);
    column.read(run.first, out);
    return out;
  };
  std::vector<double> scores = values(examples.offsets(run.batch));
  for (double& score : scores) score += intercept;
  objective.start(values(examples.labels(run.batch)), scores, shard.states(row));
  if (shard.weights() != nullptr)
    std::ranges::copy(values(examples.weights(run.batch)), shard.weights() + row);
}

}  // namespace

Rows::Rows(const Examples& examples, bool weighted, double intercept, const Binner& binner,
           const Objective& objective, Context& context)
    : objective_(objective),
      context_(context),
      format_{binner.layout().words, objective.state_size(), weighted},
      size_(examples.table.rows()),
      slots_(count_shards(size_, format_.row_bytes(), context)),
      visiting_(context.threads()) {
  const auto start_of = [&](size_t shard) { return size_ * shard / slots_.size(); };
  const size_t largest = format_.bytes(size_ / slots_.size() + 1);
  streamed_ = !context.memory().reserve(largest * slots_.size(), share_while_packing);
  if (streamed_)
    visiting_reservation_ = context.memory().reserve(largest * context.threads(), HUGE_VAL);
  for (size_t s = 0; s < slots_.size(); ++s) {
    slots_[s].rows = start_of(s + 1) - start_of(s);
    if (!streamed_) continue;
    if (s < 16) files_.push_back(std::make_unique<SpillFile>());
    slots_[s].file = files_[s % 16].get();
    slots_[s].offset = files_[s % 16]->allot(largest);
  }

  Binner::Unseen none;
  const Binner::CodeLevels codes = binner.map_codes(examples.table, none, context);
  const std::vector<RowRun> runs =
      examples.table.runs(std::clamp<size_t>((size_t{1} << 16) / format_.words, 1024, 16384));
  context.parallel_for(slots_.size(), [&](size_t s) {
    Slot& slot = slots_[s];
    std::byte* memory = bring_in(slot, false);
    const Shard shard(format_, slot.rows, memory);
    auto run = std::ranges::upper_bound(runs, start_of(s), {},
                                        [](const RowRun& r) { return r.position + r.count; });
    for (size_t row = 0; row < slot.rows; ++run) {
      context.check_interrupt();
      const size_t skipped = start_of(s) + row - run->position;
      const RowRun part{run->batch, run->first + skipped,
                        std::min(run->count - skipped, slot.rows - row)};
      binner.pack(examples.table, codes, part.batch, part.first, part.count,
                  shard.bins().from(row));
      fill(shard, row, part, examples, intercept, objective);
      row += part.count;
    }
    if (slot.memory.empty()) put_away(slot, memory);
  });
}

// A shard stays in memory for good as soon as there is room, as there is once the tables are gone.
std::byte* Rows::bring_in(Slot& slot, bool was_written) {
  const size_t bytes = format_.bytes(slot.rows);
  const double share = !streamed_    ? HUGE_VAL
                       : was_written ? share_while_training
                                     : share_while_packing;
  slot.reservation = context_.memory().reserve(bytes, share);
  if (slot.reservation) slot.memory = Buffer<std::byte>(bytes);
  std::byte* memory =
      slot.reservation ? slot.memory.data() : visiting_[context_.worker()].ensure(bytes);
  if (was_written) slot.file->read(slot.offset, {memory, bytes});
  return memory;
}

void Rows::put_away(const Slot& slot, const std::byte* memory) const {
  slot.file->write(slot.offset, {memory, format_.bytes(slot.rows)});
}

}  // namespace hedgerow
