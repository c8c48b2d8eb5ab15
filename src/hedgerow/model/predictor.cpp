#include "hedgerow/model/predictor.h"

#include <algorithm>

#include "hedgerow/core/buffer.h"
#include "hedgerow/core/error.h"
#include "hedgerow/core/portable_math.h"
#include "hedgerow/model/metrics.h"

namespace hedgerow {

Predictor::Predictor(const Model& model) : model_(model), binner_(model.features) {
  for (uint32_t output = 0; output < model.outputs(); ++output) {
    std::vector<Tree> trees;
    std::ranges::copy_if(model.trees, std::back_inserter(trees),
                         [&](const Tree& tree) { return tree.output == output; });
    forests_.emplace_back(trees, model.features, binner_.layout());
  }
}

std::vector<double> Predictor::score(const Examples& examples, Binner::Unseen& unseen,
                                     Context& context, bool reports) const {
  const Table& table = examples.table;
  const Binner::CodeLevels codes = binner_.map_codes(table, unseen, context);
  const std::vector<RowRun> runs =
      table.runs(std::clamp<size_t>((size_t{1} << 15) / binner_.layout().words, 256, 2048));
  const size_t total = table.rows();
  std::vector<double> scores(total * forests_.size());
  std::vector<Buffer<uint64_t>> scratch(context.threads());
  context.parallel_for(runs.size(), [&](size_t r) {
    const RowRun& run = runs[r];
    const size_t stride = PackedView::stride_for(run.count);
    const PackedView rows{scratch[context.worker()].ensure(stride * binner_.layout().words),
                          stride};
    binner_.pack(table, codes, run.batch, run.first, run.count, rows);
    for (size_t output = 0; output < forests_.size(); ++output) {
      const auto out = std::span(scores).subspan(output * total + run.position, run.count);
      examples.offsets(run.batch).read(run.first, out);
      for (double& score : out) score += model_.intercepts[output];
      forests_[output].add_scores(rows, out);
    }
    if (reports && context.worker() == 0) context.report({"scoring", run.position, total, {}});
  });
  return scores;
}

void Predictor::report(const Binner::Unseen& unseen, const Context& context) const {
  if (const std::string text = binner_.describe(unseen); !text.empty()) context.message(text);
}

std::vector<double> Predictor::predict(const Dataset& data, Context& context, Scale scale) const {
  const Source& source = data.source();
  const Table raw = source.read(request_inputs(data, model_.inputs), context);
  Binner::Unseen unseen;
  std::vector<double> values =
      score(unlabelled_examples(model_, raw, source.description(), context), unseen, context, true);
  report(unseen, context);
  return by_row(values, {0, raw.rows()}, scale);
}

std::vector<double> Predictor::by_row(std::span<const double> scores, Range rows,
                                      Scale scale) const {
  const size_t outputs = forests_.size();
  const Link link = scale == Scale::raw ? Link::identity : model_.link();
  std::vector<double> values;
  for (size_t row = rows.begin; row < rows.end; ++row) {
    for (size_t at = row; at < scores.size(); at += scores.size() / outputs)
      values.push_back(scores[at]);
    apply_link(link, std::span(values).last(outputs));
  }
  return values;
}

void Predictor::append_predictions(std::span<const double> predictions, Scale scale,
                                   Batch& batch) const {
  if (scale == Scale::raw || !model_.is_classifier()) {
    const Column all = Column::from_reals(predictions);
    for (size_t output = 0; output < model_.outputs(); ++output)
      batch.columns.push_back(all.matrix_column(output, model_.outputs()));
    return;
  }
  const auto classes = std::make_shared<Dictionary>();
  std::vector<Column> columns;
  std::vector<int64_t> chosen(batch.rows);
  std::vector<double> highest(batch.rows);
  for (const std::string& name : model_.label.classes) {
    const size_t c = classes->size();
    classes->push_back(name);
    std::vector<double> probabilities(batch.rows);
    for (size_t row = 0; row < batch.rows; ++row) {
      probabilities[row] = forests_.size() > 1          ? predictions[row * forests_.size() + c]
                           : c == model_.label.positive ? predictions[row]
                                                        : 1 - predictions[row];
      if (probabilities[row] > highest[row]) chosen[row] = static_cast<int64_t>(c);
      highest[row] = std::max(highest[row], probabilities[row]);
    }
    columns.push_back(Column::from_reals(probabilities));
  }
  batch.columns.push_back(Column::from_codes(chosen, classes));
  batch.columns.insert(batch.columns.end(), columns.begin(), columns.end());
}

class Predictor::Predictions : public Source {
 public:
  Predictions(const Predictor& predictor, Dataset data, std::span<const std::string> keep,
              Scale scale)
      : predictor_(predictor), data_(std::move(data)), scale_(scale) {
    const Model& model = predictor.model_;
    std::vector<Input> kept;
    for (const std::string& name : keep) kept.push_back({name, Kind::text});  // so 007 stays 007
    request_ = request_inputs(data_, model.inputs, kept);
    if (scale == Scale::response)
      outputs_ = {{"prediction", model.is_classifier() ? Type::text : Type::real}};
    if (scale == Scale::raw && model.outputs() == 1) {
      outputs_ = {{"score", Type::real}};
    } else {
      for (const std::string& name : model.label.classes)
        outputs_.push_back({(scale == Scale::raw ? "score_" : "probability_") + name, Type::real});
    }
    names_.assign(keep.begin(), keep.end());
    for (const Field& field : outputs_) names_.push_back(field.name);
    require_distinct_names(names_, "the output");
  }

  void scan(Request request, Context& context, const Sink& sink) const override {
    const Model& model = predictor_.model_;
    const auto inputs = std::ssize(model.inputs);
    Binner::Unseen unseen;
    data_.source().scan(request_, context, [&](Table piece) {
      const Examples examples =
          unlabelled_examples(model, piece, data_.source().description(), context);
      const std::vector<double> scores = predictor_.score(examples, unseen, context, false);
      const std::vector<uint64_t> offsets = piece.batch_offsets();
      context.parallel_for(piece.batches.size(), [&](size_t b) {
        Batch& batch = piece.batches[b];
        batch.columns.erase(batch.columns.begin(), batch.columns.begin() + inputs);
        predictor_.append_predictions(
            predictor_.by_row(scores, {offsets[b], offsets[b + 1]}, scale_), scale_, batch);
      });
      piece.fields.erase(piece.fields.begin(), piece.fields.begin() + inputs);
      piece.fields.insert(piece.fields.end(), outputs_.begin(), outputs_.end());
      sink(select_columns(piece, request));
    });
    predictor_.report(unseen, context);
  }

 private:
  const Predictor& predictor_;
  Dataset data_;
  Scale scale_;
  std::vector<ColumnRequest> request_;
  std::vector<Field> outputs_;
};

std::shared_ptr<Source> Predictor::predictions(Dataset data, std::span<const std::string> keep,
                                               Scale scale) const {
  return std::make_shared<Predictions>(*this, std::move(data), keep, scale);
}

Evaluation Predictor::evaluate(const Dataset& data, Context& context,
                               const std::string& weight) const {
  const Examples examples = read_examples(model_, data, weight, context);
  Evaluation evaluation{examples.table.rows(), {}};
  if (evaluation.rows == 0) fail(ErrorKind::data, "{} has no rows", data.source().description());
  Binner::Unseen unseen;
  const std::vector<double> scores = score(examples, unseen, context, true);
  const std::vector<double> labels = examples.all_labels();
  const std::vector<double> weights =
      weight.empty() ? std::vector<double>() : examples.all_weights();
  const Groups groups = model_.group.empty() ? Groups() : Groups(examples.all_groups());
  for (const std::string& metric : objective_kind(model_.objective).metrics) {
    evaluation.metrics.emplace_back(
        metric, compute_metric(metric, model_, {scores, labels, weights, &groups}, context));
  }
  std::ranges::sort(evaluation.metrics);
  report(unseen, context);
  return evaluation;
}

}  // namespace hedgerow
