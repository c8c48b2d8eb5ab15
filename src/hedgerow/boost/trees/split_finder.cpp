#include "hedgerow/boost/trees/split_finder.h"

#include <algorithm>
#include <cmath>

#include "hedgerow/boost/bins/binning.h"
#include "hedgerow/boost/losses/quantiles.h"
#include "hedgerow/core/sort.h"

namespace hedgerow {
namespace {

constexpr size_t few_levels = 4;  // or fewer, and a set has nothing to add to single levels

double shrunk(double gradient, double l1) {
  return std::copysign(std::max(std::abs(gradient) - l1, 0.0), gradient);
}

}  // namespace

double newton_step(const Sum& total, const Precision& precision, const Limits& limits,
                   const Parameters& parameters) {
  if (total.hessian == 0) return 0;
  const double gradient = static_cast<double>(total.gradient) * precision.gradient_unit();
  const double hessian = static_cast<double>(total.hessian) * precision.hessian_unit();
  return std::clamp(-shrunk(gradient, parameters.l1) / (hessian + parameters.l2_penalty()),
                    limits.least_step, limits.greatest_step);
}

SplitFinder::SplitFinder(std::span<const Feature> features, const HistogramLayout& layout,
                         const Constraints& constraints, const Parameters& parameters)
    : layout_(layout),
      constraints_(constraints),
      parameters_(parameters),
      single_levels_(parameters.categorical_splits != "set"),
      sets_(features.size(), parameters.categorical_splits != "one_hot"),
      candidates_(
          whole_vectors(std::ranges::max(layout.places, {}, &HistogramLayout::Place::bins).bins)) {
  // A statistic ranks its levels too, and without fitting their noise.
  for (const Feature& feature : features) {
    if (feature.statistic.sources.size() == 1) sets_[feature.statistic.sources[0]] = false;
  }
}

bool SplitFinder::begin(const Sum& total, int64_t rows, const Precision& precision,
                        const Limits& limits) {
  if (rows / 2 < parameters_.leaf_rows()) return false;
  const double gradient_unit = precision.gradient_unit();
  hessian_unit_ = precision.hessian_unit();
  gain_unit_ = gradient_unit * gradient_unit / hessian_unit_;
  total_ = total;
  limits_ = &limits;
  rules_.gradient = static_cast<double>(total.gradient);
  rules_.hessian = static_cast<double>(total.hessian);
  hessian_per_row_ = rules_.hessian / static_cast<double>(rows);
  rules_.least_hessian =
      std::max(parameters_.leaf_hessian() / hessian_unit_,
               (static_cast<double>(parameters_.leaf_rows()) - 0.5) * hessian_per_row_);
  rules_.l1 = parameters_.l1 / gradient_unit;
  rules_.l2 = parameters_.l2_penalty() / hessian_unit_;
  rules_.least_step = limits.least_step * (hessian_unit_ / gradient_unit);
  rules_.greatest_step = limits.greatest_step * (hessian_unit_ / gradient_unit);
  rules_.direction = 0;
  const double pull = -shrunk(rules_.gradient, rules_.l1);
  const double hessian = rules_.hessian + rules_.l2;
  const double step = std::clamp(pull / hessian, rules_.least_step, rules_.greatest_step);
  parent_score_ = rules_.is_free() ? pull * pull / hessian : step * (pull + pull - hessian * step);
  return rules_.hessian >= 2 * rules_.least_hessian;
}

// A little under the best so far, since it is the gain that decides, as it is rounded.
double SplitFinder::score_to_beat(const Split& best) const {
  return std::max(0.0, (parent_score_ + best.gain / gain_unit_) * (1 - 0x1p-40));
}

std::optional<size_t> SplitFinder::improve(const kernels::Candidates& candidates,
                                           const kernels::CutRules& rules, uint32_t feature,
                                           Split& best) {
  const auto [score, index] = kernels::best_cut(candidates, rules, score_to_beat(best));
  if (score == 0) return std::nullopt;
  const double gain = (score - parent_score_) * gain_unit_;
  const bool is_rounding_noise = score - parent_score_ <= std::abs(parent_score_) * 0x1p-48;
  if (is_rounding_noise || gain <= best.gain || gain <= parameters_.min_gain) return std::nullopt;
  best.gain = gain;
  best.feature = feature;
  best.left = candidates.left[index] - candidates.omitted;
  best.set.clear();
  return index;
}

// Where sparse features have only positive values, their bins are their candidates. Many such
// features can then be ruled out at once.
void SplitFinder::search(Range features, const Histogram& histogram, Split& best) {
  const auto is_plain = [places = layout_.places.data(),
                         hessians = histogram.from(0).hessians](size_t feature) {
    return places[feature].zero_bin == 1 && hessians[places[feature].first] == 0;
  };
  for (Range run{features.begin, features.begin}; run.end < features.end; run.begin = run.end) {
    while (run.end < features.end && run.size() < 32 && is_plain(run.end)) ++run.end;
    if (run.size() > 1 && !may_improve(layout_.bins_of(run), histogram, best)) continue;
    run.end = std::max(run.end, run.begin + 1);
    for (size_t feature = run.begin; feature < run.end; ++feature)
      search_one(feature, histogram, best);
  }
}

bool SplitFinder::may_improve(Range bins, const Histogram& histogram, const Split& best) {
  rules_.direction = 0;
  const auto any_among = [&](size_t first, size_t count) {
    return kernels::best_cut({histogram.from(first), count, {}}, rules_, score_to_beat(best))
               .score > 0;
  };
  return bins.size() < vector_bins ||
         any_among(bins.begin, bins.size() / vector_bins * vector_bins) ||
         any_among(bins.end - vector_bins, vector_bins);
}

void SplitFinder::search_one(uint32_t feature, const Histogram& histogram, Split& best) {
  if (!constraints_.allows(*limits_, feature)) return;
  const HistogramLayout::Place& place = layout_.places[feature];
  const SumPlanes bins = histogram.from(place.first);
  rules_.direction = constraints_.direction(feature);
  if (place.is_sparse()) {
    search_sparse(feature, bins, best);
  } else if (place.cumulative) {
    search_thresholds(feature, bins, best);
  } else {
    const bool few = place.bins <= few_levels + 1;
    if (single_levels_ || few) search_single_levels(feature, bins, best);
    if (sets_[feature] && !few) search_sets(feature, bins, best);
  }
}

void SplitFinder::search_sparse(uint32_t feature, SumPlanes bins, Split& best) {
  const HistogramLayout::Place& place = layout_.places[feature];
  const SumPlanes running = candidates_.from(0);
  Sum below;
  for (size_t bin = 0; bin < place.zero_bin; ++bin) running.set(bin, below += bins[bin]);
  for (size_t bin = place.zero_bin; bin < whole_vectors(place.bins); ++bin)
    running.set(bin, bin + 1 < place.bins ? total_ - bins[bin + 1] : total_);
  const int64_t not_zero = below.hessian + total_.hessian - running.hessians[place.zero_bin];
  if (static_cast<double>(not_zero) >= rules_.least_hessian)
    search_thresholds(feature, running, best);
}

// Candidate i sends bins 1 to i left, and the missing values either way.
void SplitFinder::search_thresholds(uint32_t feature, SumPlanes running, Split& best) {
  const size_t count = whole_vectors(layout_.places[feature].bins);
  const Sum missing = running[missing_bin];
  std::optional<size_t> last = improve({running, count, missing}, rules_, feature, best);
  // With none seen here, missing values will follow the majority.
  bool missing_left = missing.hessian == 0 && 2 * best.left.hessian > total_.hessian;
  if (missing.hessian > 0) {
    const auto better = improve({running, count, {}}, rules_, feature, best);
    missing_left = better.has_value();
    if (better) last = better;
  }
  if (!last) return;
  best.first = missing_left ? 0 : 1;
  best.count = *last + 1 - best.first;
}

void SplitFinder::search_single_levels(uint32_t feature, SumPlanes bins, Split& best) {
  if (const auto bin =
          improve({bins, whole_vectors(layout_.places[feature].bins), {}}, rules_, feature, best))
    best.set.push_back(*bin);
}

// The best set is a run from one end of the levels ranked by mean gradient (Fisher, 1958).
void SplitFinder::search_sets(uint32_t feature, SumPlanes bins, Split& best) {
  const int64_t least_rows = std::min(parameters_.leaf_rows(), least_level_rows);
  const double least_hessian = (static_cast<double>(least_rows) - 0.5) * hessian_per_row_;
  const double smoothing = SetRules::smoothing * parameters_.hessian_scale / hessian_unit_;
  ranking_.resize(layout_.places[feature].bins);
  size_t levels = 0;
  for (uint32_t bin = 0; bin < ranking_.size(); ++bin) {
    const auto hessian = static_cast<double>(bins.hessians[bin]);
    const auto ratio =
        static_cast<float>(static_cast<double>(bins.gradients[bin]) / (hessian + smoothing));
    ranking_[levels] = uint64_t{sortable_bits(ratio)} << 32 | bin;
    levels += hessian >= least_hessian ? 1 : 0;
  }
  sort_keys(std::span(ranking_).first(levels));

  kernels::CutRules rules = rules_;
  rules.l2 += SetRules::extra_l2 * parameters_.hessian_scale / hessian_unit_;
  const size_t count = std::min(SetRules::most_levels, (levels + 1) / 2);
  const SumPlanes running = candidates_.from(0);
  for (const bool from_top : {false, true}) {
    const auto ranked = [&](size_t i) {
      return static_cast<uint32_t>(ranking_[from_top ? levels - 1 - i : i]);
    };
    Sum sum;
    for (size_t i = 0; i < whole_vectors(count); ++i)
      running.set(i, i < count ? sum += bins[ranked(i)] : Sum());
    const auto last = improve({running, whole_vectors(count), {}}, rules, feature, best);
    if (!last) continue;
    for (size_t i = 0; i <= *last; ++i) best.set.push_back(ranked(i));
    std::ranges::sort(best.set);
  }
}

}  // namespace hedgerow
