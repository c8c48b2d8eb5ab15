#include "hedgerow/boost/trees/split_search.h"

#include <algorithm>
#include <bit>

#include "hedgerow/boost/kernels/sums.h"

namespace hedgerow {
namespace {

Range share_of(Range whole, size_t index, size_t shares) {
  return {whole.begin + whole.size() * index / shares,
          whole.begin + whole.size() * (index + 1) / shares};
}

}  // namespace

SplitSearch::SplitSearch(std::span<const Feature> features, const HistogramLayout& layout,
                         const Constraints& constraints, const Parameters& parameters,
                         Context& context, Collective& collective)
    : layout_(layout), context_(context), collective_(collective) {
  constexpr size_t span_bins = 200;
  for (size_t f = 0; f < features.size(); ++f) {
    if (f == 0 || layout.bins_of(spans_.back()).size() >= span_bins) spans_.push_back({f, f});
    ++spans_.back().end;
  }
  while (finders_.size() < context.threads())
    finders_.push_back(std::make_unique<SplitFinder>(features, layout, constraints, parameters));
}

Range SplitSearch::spans_of(size_t rank) const {
  return share_of({0, spans_.size()}, rank, collective_.size());
}

void SplitSearch::merge(std::span<const Histogram* const> histograms, std::span<int64_t> counts) {
  if (collective_.size() == 1) return;
  std::vector<std::vector<std::span<int64_t>>> shares(collective_.size(), {counts});
  for (size_t rank = 0; rank < shares.size(); ++rank) {
    const Range spans = spans_of(rank);
    if (spans.size() == 0) continue;
    const Range bins = layout_.bins_of({spans_[spans.begin].begin, spans_[spans.end - 1].end});
    for (const Histogram* histogram : histograms) {
      const SumPlanes planes = histogram->from(bins.begin);
      shares[rank].insert(shares[rank].end(),
                          {{planes.gradients, bins.size()}, {planes.hessians, bins.size()}});
    }
  }
  collective_.sum_at_owners(shares);
}

void SplitSearch::search(const Siblings& family, Range spans, const Precision& precision,
                         std::array<Split, 2>& best) {
  if (spans.size() == 0) return;
  SplitFinder& finder = *finders_[context_.worker()];
  // A few spans at a time, so that both siblings' bins stay in the L1 cache.
  for (size_t first = spans.begin; first < spans.end; first += 3) {
    const Range features{spans_[first].begin, spans_[std::min(first + 3, spans.end) - 1].end};
    for (const Bud* bud : {family.counted, family.derived}) {
      if (bud == nullptr || !finder.begin(bud->total, bud->rows, precision, bud->limits)) continue;
      if (bud == family.derived) {
        const Range bins = layout_.bins_of(features);
        kernels::subtract(family.counted->histogram.from(bins.begin), bins.size(),
                          bud->histogram.from(bins.begin));
      }
      finder.search(features, bud->histogram, best[bud == family.derived ? 1 : 0]);
    }
  }
}

void SplitSearch::find(std::span<const Siblings> families, const Precision& precision) {
  if (families.empty()) return;
  const Range own = spans_of(collective_.rank());
  const size_t shares =
      context_.is_serial()
          ? 1
          : std::clamp<size_t>(own.size() / 16, context_.threads(), 8 * context_.threads());
  std::vector<std::array<Split, 2>> found(families.size() * shares);
  context_.parallel_for(found.size(), [&](size_t task) {
    search(families[task / shares], share_of(own, task % shares, shares), precision, found[task]);
  });
  std::vector<Bud*> buds;
  for (size_t i = 0; i < families.size(); ++i) {
    for (Bud* bud : {families[i].counted, families[i].derived}) {
      if (bud == nullptr) continue;
      buds.push_back(bud);
      for (auto& splits : std::span(found).subspan(i * shares, shares)) {
        Split& split = splits[bud == families[i].derived ? 1 : 0];
        if (split.gain > bud->split.gain) bud->split = std::move(split);
      }
    }
  }
  if (collective_.size() > 1) agree(buds);
}

// Ranks have their features in order, so the first of equal gains is the lowest feature's.
void SplitSearch::agree(std::span<Bud* const> buds) {
  std::vector<int64_t> words;
  for (size_t b = 0; b < buds.size(); ++b) {
    const Split split = std::exchange(buds[b]->split, {});
    if (split.gain == 0) continue;
    words.insert(words.end(), {static_cast<int64_t>(b), std::bit_cast<int64_t>(split.gain),
                               split.feature, split.first, split.count, split.left.hessian,
                               split.left.gradient, std::ssize(split.set)});
    words.insert(words.end(), split.set.begin(), split.set.end());
  }
  words = collective_.concatenate(std::move(words));
  for (auto word = words.begin(); word != words.end(); word += 8 + word[7]) {
    const auto gain = std::bit_cast<double>(word[1]);
    if (gain <= buds[word[0]]->split.gain) continue;
    buds[word[0]]->split = {gain,
                            static_cast<uint32_t>(word[2]),
                            static_cast<uint32_t>(word[3]),
                            static_cast<uint32_t>(word[4]),
                            {word + 8, word + 8 + word[7]},
                            {word[5], word[6]}};
  }
}

}  // namespace hedgerow
