#include "hedgerow/boost/validator.h"

#include <algorithm>
#include <cmath>

#include "hedgerow/model/forest.h"
#include "hedgerow/model/metrics.h"

namespace hedgerow {
namespace {

constexpr size_t run_rows = 4096;

}  // namespace

Validator::Validator(const Examples& examples, const Model& model, const Binner& binner,
                     Context& context)
    : model_(model),
      layout_(binner.layout()),
      context_(context),
      scores_(examples.all_offsets()),
      labels_(examples.all_labels()),
      weights_(examples.all_weights()) {
  for (double& score : scores_) score += model.intercepts[0];
  const size_t stride = PackedView::stride_for(scores_.size());
  memory_ = Buffer<uint64_t>(stride * layout_.words);
  bins_ = {memory_.data(), stride};
  reservation_ = context.memory().reserve(8 * stride * (layout_.words + 3), HUGE_VAL);
  Binner::Unseen unseen;
  const Binner::CodeLevels codes = binner.map_codes(examples.table, unseen, context);
  const std::vector<RowRun> runs = examples.table.runs(run_rows);
  context.parallel_for(runs.size(), [&](size_t r) {
    binner.pack(examples.table, codes, runs[r].batch, runs[r].first, runs[r].count,
                bins_.from(runs[r].position));
  });
}

void Validator::add(const Tree& tree) {
  const Forest forest({&tree, 1}, model_.features, layout_);
  context_.parallel_for((scores_.size() + run_rows - 1) / run_rows, [&](size_t r) {
    const size_t first = r * run_rows;
    forest.add_scores(bins_.from(first), std::span(scores_).subspan(
                                             first, std::min(run_rows, scores_.size() - first)));
  });
}

double Validator::measure(const std::string& metric, Collective& collective) const {
  return compute_metric(metric, model_, {scores_, labels_, weights_}, context_, collective);
}

}  // namespace hedgerow
