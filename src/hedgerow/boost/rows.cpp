#include "hedgerow/boost/rows.h"

#include <algorithm>
#include <array>
#include <utility>

#include "hedgerow/core/resources.h"

namespace hedgerow {
namespace {

constexpr size_t block_rows = 1024;

std::vector<Range> cut_shards(size_t rows, size_t threads) {
  // Enough to keep the threads evenly busy, and more where one would be slow to interrupt.
  constexpr size_t least_rows = 2048;
  constexpr size_t balanced_rows = size_t{1} << 17;
  constexpr size_t most_rows = size_t{1} << 21;
  const size_t per_thread = std::max(std::clamp<size_t>(rows / threads / balanced_rows, 1, 4),
                                     rows / threads / most_rows);
  const size_t count = std::clamp<size_t>(rows / least_rows, 1, per_thread * threads);
  std::vector<Range> shards;
  for (size_t s = 0; s < count; ++s) shards.push_back({rows * s / count, rows * (s + 1) / count});
  return shards;
}

}  // namespace

Rows::Rows(const Examples& examples, bool weighted, double intercept, const Binner& binner,
           const Objective& objective, Context& context)
    : objective_(objective),
      state_size_(objective.state_size()),
      words_(binner.layout().words),
      shards_(cut_shards(examples.table.rows(), context.threads())) {
  require_memory(static_cast<double>(size()) * static_cast<double>(8 * words_ + state_size_),
                 "the binned rows");
  bin_memory_ = Buffer<uint64_t>(words_ * PackedView::stride_for(size()));
  bins_ = {bin_memory_.data(), PackedView::stride_for(size())};
  states_ = Buffer<std::byte>(size() * state_size_);
  if (weighted) weights_ = Buffer<float>(size());

  Binner::Unseen none;
  const Binner::CodeBins codes = binner.map_codes(examples.table, none, context);
  const std::vector<RowRun> runs =
      examples.table.runs(std::clamp<size_t>((size_t{1} << 16) / words_, 1024, 16384));
  context.parallel_for(runs.size(), [&](size_t r) {
    const RowRun& run = runs[r];
    binner.pack(examples.table, codes, run.batch, run.first, run.count, bins_.from(run.position));
    const auto values = [&](const Column& column) {
      std::vector<double> out(run.count);
      column.read(run.first, out);
      return out;
    };
    std::vector<double> scores = values(examples.offsets(run.batch));
    for (double& score : scores) score += intercept;
    objective.start(values(examples.labels(run.batch)), scores, states(run.position));
    if (weighted) std::ranges::copy(values(examples.weights(run.batch)), &weights_[run.position]);
  });
}

// The rows of one block that are on the wrong side and not yet exchanged.
struct Rows::Strays {
  size_t base = 0;
  size_t next = 0;
  size_t end = 0;
  std::array<uint32_t, block_rows + kernels::route_padding> offsets;

  size_t size() const { return end - next; }
};

void Rows::exchange(Strays& left, Strays& right) {
  const size_t count = std::min(left.size(), right.size());
  const uint32_t* from = &left.offsets[std::exchange(left.next, left.next + count)];
  const uint32_t* to = &right.offsets[std::exchange(right.next, right.next + count)];
  const auto swap_all = [&](auto* values) {
    auto* const a = values + left.base;
    auto* const b = values + right.base;
    for (size_t i = 0; i < count; ++i) std::swap(a[from[i]], b[to[i]]);
  };
  for (size_t w = 0; w < words_; ++w) swap_all(bins_.word(w));
  if (state_size_ == sizeof(uint32_t)) {
    swap_all(reinterpret_cast<uint32_t*>(states_.data()));
  } else {
    swap_all(reinterpret_cast<double*>(states_.data()));
  }
  if (!weights_.empty()) swap_all(weights_.data());
}

// Hoare's partition, a block at a time. Only rows on the wrong side move, so a split that peels
// off a few rows costs little more than reading one word of each.
size_t Rows::partition(Range range, const kernels::Route& route) {
  const uint64_t* words = bins_.word(route.field.word);
  const auto scan = [&](Strays& strays, Range block, bool on_left) {
    const ptrdiff_t ahead = (on_left ? 1 : -1) * static_cast<ptrdiff_t>(block_rows);
    for (size_t i = 0; i < block_rows * objective_.state_size(); i += 64)
      __builtin_prefetch(states(block.begin + ahead) + i, 1);
    const std::byte* coming = states(block.begin) + ahead * static_cast<ptrdiff_t>(state_size_);
    for (size_t byte = 0; byte < block.size() * state_size_; byte += 64)
      __builtin_prefetch(coming + byte, 1);
    strays.base = block.begin;
    strays.next = 0;
    strays.end = kernels::find_rows(words + block.begin, block.size(), route, !on_left, ahead,
                                    strays.offsets.data());
  };
  Strays left;
  Strays right;
  while (range.size() > 0) {
    const size_t step = std::min(block_rows, range.size());
    if (left.size() == 0) {
      scan(left, {range.begin, range.begin + step}, true);
      range.begin += step;
    } else {
      scan(right, {range.end - step, range.end}, false);
      range.end -= step;
    }
    exchange(left, right);
  }
  // Any strays that remain are in one block, which the boundary cuts in two.
  const size_t boundary = range.begin - left.size() + right.size();
  if (left.size() > 0) {
    scan(right, {boundary, range.begin}, false);
  } else if (right.size() > 0) {
    scan(left, {range.begin, boundary}, true);
    right.next = right.end - left.size();
  }
  exchange(left, right);
  return boundary;
}

}  // namespace hedgerow
