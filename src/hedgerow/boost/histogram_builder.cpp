#include "hedgerow/boost/histogram_builder.h"

#include <algorithm>
#include <utility>

#include "hedgerow/boost/kernels/losses.h"

namespace hedgerow {
namespace {

Sum widened(const Sum& sum) { return sum; }
Sum widened(kernels::PackedSum sum) { return kernels::unpack(sum); }

}  // namespace

HistogramBuilder::HistogramBuilder(const HistogramLayout& layout, const Objective& objective)
    : layout_(layout), objective_(objective) {}

void HistogramBuilder::begin(HistogramTarget& target, const Precision& precision, size_t rows,
                             Survey* survey) {
  target_ = &target;
  precision_ = precision;
  survey_ = survey;
  const bool saves_additions =
      precision.is_narrow() || layout_.group_bins.size() < layout_.bins.size();
  if (!target.shared && (rows < layout_.scratch_pays_from || !saves_additions)) {
    method_ = Method::direct;
    zero_target();
  } else if (precision.is_narrow()) {
    method_ = Method::packed_scratch;
    packed_scratch_.resize(layout_.scratch_size);
  } else {
    method_ = Method::wide_scratch;
    wide_scratch_.resize(layout_.scratch_size);
  }
}

// Short ranges are gathered into a chunk, so that one word's bins serve many rows while in cache.
void HistogramBuilder::add(const Shard& shard, Range range) {
  while (range.size() > 0) {
    const size_t count = std::min(range.size(), chunk_rows - chunk_size_);
    chunk_.push_back({shard.bins().from(range.begin), shard.states(range.begin),
                      shard.weights() == nullptr ? nullptr : shard.weights() + range.begin, count});
    range.begin += count;
    chunk_size_ += count;
    if (chunk_size_ == chunk_rows) add_chunk();
  }
}

void HistogramBuilder::finish() {
  add_chunk();
  flush();
}

void HistogramBuilder::make_pairs() {
  size_t done = 0;
  for (const Stretch& stretch : chunk_) {
    objective_.derive(stretch.states, stretch.rows, &gradients_[done], &hessians_[done]);
    if (stretch.weights != nullptr) {
      kernels::multiply(stretch.weights, stretch.rows, &gradients_[done]);
      kernels::multiply(stretch.weights, stretch.rows, &hessians_[done]);
    }
    done += stretch.rows;
  }
  if (survey_ != nullptr) {
    kernels::measure(gradients_.data(), done, precision_.gradient_exponent, survey_->gradients);
    kernels::measure(hessians_.data(), done, precision_.hessian_exponent, survey_->hessians);
  }
  kernels::quantise(gradients_.data(), hessians_.data(), done, precision_, pairs_.data());
}

template <class Bin>
void HistogramBuilder::count_chunk(const HistogramLayout::Counters& counters, Bin* bins) {
  for (size_t w = 0; w < counters.size(); ++w) {
    const Pair* pairs = pairs_.data();
    for (const Stretch& stretch : chunk_) {
      kernels::accumulate(stretch.bins.word(w), {pairs, stretch.rows}, counters[w], bins);
      pairs += stretch.rows;
    }
  }
}

void HistogramBuilder::add_chunk() {
  make_pairs();
  if (method_ == Method::direct) {
    count_chunk(layout_.by_feature, target_->histogram.data());
  } else if (method_ == Method::wide_scratch) {
    count_chunk(layout_.by_group, wide_scratch_.data());
  } else {
    if (unflushed_ + chunk_size_ > Precision::packed_rows) flush();
    count_chunk(layout_.by_group, packed_scratch_.data());
    unflushed_ += chunk_size_;
  }
  chunk_.clear();
  chunk_size_ = 0;
}

void HistogramBuilder::zero_target() {
  if (!std::exchange(target_->zeroed, true)) std::ranges::fill(target_->histogram, Sum());
}

// Each feature's bins are the margins of its group's joint table.
template <class Bin>
void HistogramBuilder::flush(Bin* scratch) {
  const std::scoped_lock lock(target_->mutex);
  zero_target();
  for (size_t g = 0; g < layout_.group_bins.size(); ++g) {
    const BitLayout::Group& group = layout_.bits.groups[g];
    const std::span joint(scratch + layout_.group_bins[g].begin, layout_.group_bins[g].size());
    for (const uint32_t feature : group.features) {
      const BitField field = layout_.bits.fields[feature];
      const std::span<Sum> bins = layout_.of(feature, target_->histogram);
      if (group.features.size() == 1) {
        for (size_t bin = 0; bin < bins.size(); ++bin) bins[bin] += widened(joint[bin]);
        continue;
      }
      const size_t run = size_t{1} << (field.shift - group.field.shift);
      for (size_t bin = 0; bin < bins.size(); ++bin) {
        Bin sum{};
        for (size_t start = bin * run; start < joint.size(); start += run << field.bits) {
          for (size_t i = 0; i < run; ++i) sum += joint[start + i];
        }
        bins[bin] += widened(sum);
      }
    }
    std::ranges::fill(joint, Bin{});
  }
}

void HistogramBuilder::flush() {
  if (method_ == Method::packed_scratch) flush(packed_scratch_.data());
  if (method_ == Method::wide_scratch) flush(wide_scratch_.data());
  unflushed_ = 0;
}

}  // namespace hedgerow
