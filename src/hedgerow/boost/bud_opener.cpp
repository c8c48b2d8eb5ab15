#include "hedgerow/boost/bud_opener.h"

#include <algorithm>
#include <array>
#include <utility>

namespace hedgerow {
namespace {

std::span<int64_t> as_integers(const Histogram& histogram) {
  return {reinterpret_cast<int64_t*>(histogram.data()), 2 * histogram.size()};
}

}  // namespace

// A bud in the course of being opened.
struct BudOpener::Opening {
  Bud* bud = nullptr;
  kernels::Route route;
  Bud* lighter = nullptr;  // the child whose rows are counted; null if neither child can split
  HistogramTarget target;
};

BudOpener::BudOpener(Rows& rows, const Model& model, const BitLayout& layout,
                     const Parameters& parameters, Context& context, Collective& collective)
    : rows_(rows),
      model_(model),
      parameters_(parameters),
      context_(context),
      collective_(collective),
      layout_(model.features, layout),
      pool_(layout_.size),
      workers_(context.threads()) {
  constexpr size_t span_bins = 1024;  // two siblings' worth fits the L1 cache
  for (size_t f = 0; f < model.features.size(); ++f) {
    if (f == 0 ||
        layout_.first_bin[f] >= layout_.first_bin[feature_spans_.back().begin] + span_bins) {
      feature_spans_.push_back({f, f});
    }
    ++feature_spans_.back().end;
  }
}

BudOpener::Worker& BudOpener::worker() {
  std::unique_ptr<Worker>& own = workers_[context_.worker()];
  if (!own)
    own = std::make_unique<Worker>(
        Worker{{layout_, rows_.objective()}, {model_.features, parameters_}});
  return *own;
}

Survey BudOpener::count_root(HistogramTarget& target, const ScoreUpdates& updates) {
  std::vector<Survey> surveys(rows_.shards());
  target.zeroed = false;
  context_.parallel_for(rows_.shards(), [&](size_t s) {
    rows_.visit(s, [&](const Shard& shard) {
      HistogramBuilder& builder = worker().builder;
      Survey survey;
      builder.begin(target, precision_, shard.rows(), &survey);
      size_t row = 0;
      const std::vector<ScoreUpdate> none = {{shard.rows(), 0}};
      for (const ScoreUpdate& update : updates.empty() ? none : updates[s]) {
        while (row < update.end) {
          const Range range{row, std::min(update.end, row + HistogramBuilder::chunk_rows)};
          if (!updates.empty())
            rows_.objective().add_to_scores(update.value, shard.states(row), range.size());
          builder.add(shard, range);
          row = range.end;
        }
      }
      builder.finish();
      surveys[s] = survey;
    });
  });
  Survey all;
  for (const Survey& survey : surveys) {
    all.gradients.merge(survey.gradients);
    all.hessians.merge(survey.hessians);
  }
  return all;
}

void BudOpener::plant(Sapling& sapling, const ScoreUpdates& updates) {
  // The units depend on every gradient, but seldom change: the pass assumes the last tree's.
  HistogramTarget target{pool_.take(), rows_.shards() > 1};
  for (Survey survey = count_root(target, updates);; survey = count_root(target, {})) {
    const Precision wanted =
        revise_precision(precision_, survey, rows_.objective().has_bounded_gradients(),
                         model_.training_rows, collective_);
    if (std::exchange(precision_, wanted) == wanted) break;
  }
  collective_.sum(as_integers(target.histogram));

  Bud& root = sapling.add_bud();
  root.rows = static_cast<int64_t>(model_.training_rows);
  for (size_t s = 0; s < rows_.shards(); ++s) root.ranges.push_back({0, rows_.rows_in(s)});
  root.histogram = std::move(target.histogram);
  for (const Sum& bin : layout_.of(0, root.histogram)) root.total += bin;
  find_splits(std::array{Siblings{&root}});
}

// The shards of a bud, in runs that are each worth a task.
std::vector<Range> BudOpener::shard_spans(const Bud& bud) const {
  if (context_.is_serial()) return {{0, bud.ranges.size()}};
  const size_t enough = 2 * layout_.scratch_pays_from;
  std::vector<Range> spans = {{0, 0}};
  size_t rows = 0;
  for (size_t s = 0; s < bud.ranges.size(); ++s) {
    if (rows >= enough && bud.ranges[s].size() > 0) {
      spans.push_back({s, s});
      rows = 0;
    }
    ++spans.back().end;
    rows += bud.ranges[s].size();
  }
  return spans;
}

void BudOpener::begin_counting(Opening& opening) {
  if (opening.lighter == nullptr) return;
  const int64_t expected_rows =
      opening.lighter->total.hessian / (opening.bud->total.hessian / opening.bud->rows);
  worker().builder.begin(opening.target, precision_, expected_rows / collective_.size(), nullptr);
}

void BudOpener::divide(Opening& opening, size_t index, const Shard& shard) {
  const Bud& bud = *opening.bud;
  bud.left->ranges[index].end = bud.right->ranges[index].begin =
      shard.partition(bud.ranges[index], opening.route);
  if (opening.lighter != nullptr) worker().builder.add(shard, opening.lighter->ranges[index]);
}

void BudOpener::finish_counting(const Opening& opening) {
  if (opening.lighter != nullptr) worker().builder.finish();
}

// A task takes one bud across several shards, so that its sums are widened only once.
void BudOpener::open_in_memory(std::span<Opening> openings) {
  std::vector<std::pair<Opening*, Range>> tasks;
  for (Opening& opening : openings) {
    const std::vector<Range> spans = shard_spans(*opening.bud);
    for (const Range span : spans) tasks.emplace_back(&opening, span);
    opening.target.shared = spans.size() > 1;
  }
  context_.parallel_for(tasks.size(), [&](size_t t) {
    Opening& opening = *tasks[t].first;
    begin_counting(opening);
    for (size_t s = tasks[t].second.begin; s < tasks[t].second.end; ++s) {
      rows_.visit(s, [&](const Shard& shard) { divide(opening, s, shard); });
    }
    finish_counting(opening);
  });
}

// A task takes one shard across all the buds, so that it comes from disk only once.
void BudOpener::open_streamed(std::span<Opening> openings) {
  for (Opening& opening : openings) opening.target.shared = true;
  context_.parallel_for(rows_.shards(), [&](size_t s) {
    rows_.visit(s, [&](const Shard& shard) {
      for (Opening& opening : openings) {
        if (s > 0 && opening.bud->ranges[s].size() == 0)
          continue;  // the first clears the histogram
        begin_counting(opening);
        divide(opening, s, shard);
        finish_counting(opening);
      }
    });
  });
}

void BudOpener::open(Sapling& sapling, std::span<Bud* const> buds) {
  std::vector<Opening> openings(buds.size());
  for (size_t b = 0; b < buds.size(); ++b) {
    Bud& bud = *(openings[b].bud = buds[b]);
    const Split& split = bud.split;
    bud.left = &(sapling.add_bud() = {split.left, 0, bud.depth + 1, bud.ranges});
    bud.right = &(sapling.add_bud() = {bud.total - split.left, 0, bud.depth + 1, bud.ranges});
    openings[b].route = kernels::make_route(layout_.bits.fields[split.feature], split.first,
                                            split.count, split.set);
    if (bud.depth + 1 >= parameters_.depth_limit() ||
        (bud.rows - 1) / 2 < parameters_.min_leaf_rows)
      continue;
    openings[b].lighter =
        bud.left->total.hessian <= bud.right->total.hessian ? bud.left : bud.right;
    openings[b].target.histogram = pool_.take();
  }
  if (rows_.is_streamed()) {
    open_streamed(openings);
  } else {
    open_in_memory(openings);
  }

  std::vector<std::span<int64_t>> parts;
  for (size_t b = 0; b < buds.size(); ++b) {
    Bud& left = *buds[b]->left;
    for (const Range range : left.ranges) left.rows += static_cast<int64_t>(range.size());
    parts.insert(parts.end(), {{&left.rows, 1}, as_integers(openings[b].target.histogram)});
  }
  collective_.reduce(parts, Collective::Operation::sum);

  std::vector<Siblings> families;
  for (size_t b = 0; b < buds.size(); ++b) {
    Bud& bud = *buds[b];
    bud.right->rows = bud.rows - bud.left->rows;
    if (Bud* lighter = openings[b].lighter) {
      Bud* heavier = lighter == bud.left ? bud.right : bud.left;
      lighter->histogram = std::move(openings[b].target.histogram);
      heavier->histogram = std::move(bud.histogram);
      families.push_back({lighter, heavier});
    }
    release(bud);
  }
  find_splits(families);
}

void BudOpener::find_splits(std::span<const Siblings> families) {
  // With many families, a task takes every span of one; the best so far then saves it work.
  const size_t shares =
      context_.is_serial() ? 1 : std::min(feature_spans_.size(), 4 * context_.threads());
  std::vector<std::array<Split, 2>> found(families.size() * shares);
  context_.parallel_for(found.size(), [&](size_t task) {
    const auto [counted, derived] = families[task / shares];
    const size_t share = task % shares;
    SplitFinder& finder = worker().finder;
    for (size_t s = feature_spans_.size() * share / shares;
         s < feature_spans_.size() * (share + 1) / shares; ++s) {
      const Range span = feature_spans_[s];
      for (const Bud* bud : {counted, derived}) {
        if (bud == nullptr || !finder.begin(bud->total, bud->rows, precision_)) continue;
        for (size_t f = span.begin; f < span.end; ++f) {
          const std::span<Sum> bins = layout_.of(f, bud->histogram);
          if (bud == derived)
            std::ranges::transform(bins, layout_.of(f, counted->histogram), bins.begin(),
                                   std::minus());
          finder.search(f, bins, found[task][bud == derived ? 1 : 0]);
        }
      }
    }
  });
  for (size_t i = 0; i < families.size(); ++i) {
    for (Bud* bud : {families[i].counted, families[i].derived}) {
      if (bud == nullptr) continue;
      for (auto& splits : std::span(found).subspan(i * shares, shares)) {
        Split& split = splits[bud == families[i].derived ? 1 : 0];
        if (split.gain > bud->split.gain) bud->split = std::move(split);
      }
      if (!bud->can_split()) release(*bud);
    }
  }
}

}  // namespace hedgerow
