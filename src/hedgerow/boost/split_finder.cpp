#include "hedgerow/boost/split_finder.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "hedgerow/boost/binning.h"

namespace hedgerow {
namespace {

constexpr size_t few_levels = 4;  // or fewer, and a set has nothing to add to single levels

double shrunk(double gradient, double l1) {
  return std::copysign(std::max(std::abs(gradient) - l1, 0.0), gradient);
}

// Sorts by `ratio` in single precision, then by bin.
int64_t rank_key(double ratio, uint32_t bin) {
  const auto bits = std::bit_cast<int32_t>(static_cast<float>(ratio));
  return int64_t{bits ^ ((bits >> 31) & INT32_MAX)} << 32 | bin;
}

uint32_t bin_of(int64_t rank_key) { return static_cast<uint32_t>(rank_key); }

}  // namespace

double leaf_value(const Sum& total, const Precision& precision, const Parameters& parameters) {
  const double gradient = static_cast<double>(total.gradient) * precision.gradient_unit();
  const double hessian = static_cast<double>(total.hessian) * precision.hessian_unit();
  return -parameters.learning_rate * shrunk(gradient, parameters.l1) / (hessian + parameters.l2);
}

SplitFinder::SplitFinder(std::span<const Feature> features, const Parameters& parameters)
    : features_(features),
      parameters_(parameters),
      single_levels_(parameters.categorical_splits != "set"),
      sets_(parameters.categorical_splits != "one_hot") {
  size_t most_bins = 0;
  for (const Feature& feature : features) most_bins = std::max<size_t>(most_bins, feature.bins());
  for (Buffer<double>* buffer : {&gradients_, &hessians_, &scores_})
    *buffer = Buffer<double>(most_bins);
}

bool SplitFinder::begin(const Sum& total, int64_t rows, const Precision& precision) {
  if (rows / 2 < parameters_.min_leaf_rows) return false;
  const double gradient_unit = precision.gradient_unit();
  hessian_unit_ = precision.hessian_unit();
  gain_unit_ = gradient_unit * gradient_unit / hessian_unit_;
  total_ = total;
  rules_.gradient = static_cast<double>(total.gradient);
  rules_.hessian = static_cast<double>(total.hessian);
  hessian_per_row_ = rules_.hessian / static_cast<double>(rows);
  rules_.least_hessian =
      std::max(parameters_.min_leaf_hessian / hessian_unit_,
               (static_cast<double>(parameters_.min_leaf_rows) - 0.5) * hessian_per_row_);
  rules_.l1 = parameters_.l1 / gradient_unit;
  rules_.l2 = parameters_.l2 / hessian_unit_;
  const double gradient = shrunk(rules_.gradient, rules_.l1);
  parent_score_ = gradient * gradient / (rules_.hessian + rules_.l2);
  return rules_.hessian >= 2 * rules_.least_hessian;
}

std::optional<size_t> SplitFinder::improve(size_t count, const Sum& extra,
                                           const kernels::CutRules& rules, uint32_t feature,
                                           Split& best) {
  const kernels::Candidates candidates{gradients_.data(), hessians_.data(), count,
                                       static_cast<double>(extra.gradient),
                                       static_cast<double>(extra.hessian)};
  const double score = kernels::score_cuts(candidates, rules, scores_.data());
  const double gain = (score - parent_score_) * gain_unit_;
  const bool is_rounding_noise = score <= parent_score_ * (1 + 0x1p-48);
  if (is_rounding_noise || gain <= best.gain || gain <= parameters_.min_gain) return std::nullopt;
  best.gain = gain;
  best.feature = feature;
  best.set.clear();
  return std::find(scores_.data(), scores_.data() + count, score) - scores_.data();
}

void SplitFinder::search(uint32_t feature, std::span<const Sum> bins, Split& best) {
  if (!features_[feature].categorical) {
    search_thresholds(feature, bins, best);
    return;
  }
  const bool few = bins.size() <= few_levels + 1;
  if (single_levels_ || few) search_single_levels(feature, bins, best);
  if (sets_ && !few) search_sets(feature, bins, best);
}

// Candidate i sends bins 1 to i left, and the missing values either way.
void SplitFinder::search_thresholds(uint32_t feature, std::span<const Sum> bins, Split& best) {
  Sum running;
  set_candidate(0, running);
  for (size_t bin = 1; bin < bins.size(); ++bin) set_candidate(bin, running += bins[bin]);

  const Sum& missing = bins[missing_bin];
  std::optional<size_t> last = improve(bins.size(), {}, rules_, feature, best);
  bool missing_left = false;
  if (missing.hessian > 0) {
    const auto better = improve(bins.size() - 1, missing, rules_, feature, best);
    missing_left = better.has_value();
    if (better) last = better;
  }
  if (!last) return;
  best.left = missing_left ? missing : Sum();
  for (size_t bin = 1; bin <= *last; ++bin) best.left += bins[bin];
  // With none seen here, missing values will follow the majority.
  if (missing.hessian == 0) missing_left = 2 * best.left.hessian > total_.hessian;
  best.first = missing_left ? 0 : 1;
  best.count = *last + 1 - best.first;
}

void SplitFinder::search_single_levels(uint32_t feature, std::span<const Sum> bins, Split& best) {
  for (size_t bin = 0; bin < bins.size(); ++bin) set_candidate(bin, bins[bin]);
  if (const auto bin = improve(bins.size(), {}, rules_, feature, best)) {
    best.left = bins[*bin];
    best.set.push_back(*bin);
  }
}

// The best set is a run from one end of the levels ranked by mean gradient (Fisher, 1958).
void SplitFinder::search_sets(uint32_t feature, std::span<const Sum> bins, Split& best) {
  const int64_t least_rows = std::min(parameters_.min_leaf_rows, least_level_rows);
  const double least_hessian = (static_cast<double>(least_rows) - 0.5) * hessian_per_row_;
  const double smoothing = SetRules::smoothing / hessian_unit_;
  ranking_.clear();
  for (uint32_t bin = 0; bin < bins.size(); ++bin) {
    const auto hessian = static_cast<double>(bins[bin].hessian);
    if (hessian < least_hessian) continue;
    ranking_.push_back(
        rank_key(static_cast<double>(bins[bin].gradient) / (hessian + smoothing), bin));
  }
  std::ranges::sort(ranking_);

  kernels::CutRules rules = rules_;
  rules.l2 += SetRules::extra_l2 / hessian_unit_;
  const size_t count = std::min(SetRules::most_levels, (ranking_.size() + 1) / 2);
  for (const bool from_top : {false, true}) {
    const auto ranked = [&](size_t i) {
      return bin_of(ranking_[from_top ? ranking_.size() - 1 - i : i]);
    };
    Sum running;
    for (size_t i = 0; i < count; ++i) set_candidate(i, running += bins[ranked(i)]);
    const auto last = improve(count, {}, rules, feature, best);
    if (!last) continue;
    best.left = {};
    for (size_t i = 0; i <= *last; ++i) best.left += bins[best.set.emplace_back(ranked(i))];
    std::ranges::sort(best.set);
  }
}

}  // namespace hedgerow
