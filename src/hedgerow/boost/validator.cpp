#include "hedgerow/boost/validator.h"

#include "hedgerow/boost/trees/tree_walker.h"
#include "hedgerow/model/metrics.h"

namespace hedgerow {

Validator::Validator(const Examples& examples, const Model& model, const Binner& binner,
                     const HistogramLayout& histogram, Context& context)
    : model_(model),
      context_(context),
      labels_(context.memory().allocate<double>(examples.table.rows())),
      weights_(context.memory().allocate<double>(labels_.size())),
      scores_(context.memory().allocate<double>(labels_.size() * model.outputs())),
      groups_(model.group.empty() ? Groups() : Groups(examples.all_groups())),
      rows_(BinnedTable(examples, binner, context), histogram, {.needs_ids = true}, context) {
  const std::vector<RowRun> runs = examples.table.runs(batch_rows);
  context.parallel_for(runs.size(), [&](size_t r) {
    const RowRun& run = runs[r];
    examples.labels(run.batch).read(run.first, {&labels_[run.position], run.count});
    examples.weights(run.batch).read(run.first, {&weights_[run.position], run.count});
    for (size_t output = 0; output < model.outputs(); ++output) {
      const std::span scores(&scores_[output * labels_.size() + run.position], run.count);
      examples.offsets(run.batch).read(run.first, scores);
      for (double& score : scores) score += model.intercepts[output];
    }
  });
}

void Validator::add(std::span<const Tree> trees) {
  add_trees(trees, model_.features, rows_, *this, context_);
}

void Validator::add(uint32_t output, double value, const Shard& shard, Range rows) {
  shard.for_each_position(
      rows, [scores = &scores_[output * labels_.size()], value](size_t /*row*/, size_t position) {
        scores[position] += value;
      });
}

double Validator::measure(const std::string& metric, Collective& collective) const {
  return compute_metric(metric, model_, {scores_, labels_, weights_, &groups_}, context_,
                        collective);
}

}  // namespace hedgerow
