#include "hedgerow/model/examples.h"

#include <algorithm>
#include <cmath>

#include "hedgerow/core/buffer.h"
#include "hedgerow/core/error.h"
#include "hedgerow/core/text.h"
#include "hedgerow/formula/native_terms.h"
#include "hedgerow/table/cell_text.h"
#include "hedgerow/table/settle.h"

namespace hedgerow {
namespace {

Column checked_numbers(const Column& labels, const Label& label, const Batch& batch) {
  for_each_run<double>(labels, [&](size_t first, std::span<double> values) {
    const auto bad =
        std::ranges::find_if(values, [](double v) { return !(std::abs(v) <= largest_target); });
    if (bad == values.end()) return;
    fail(ErrorKind::data, "{}: the label {} is {}", batch.locate(first + (bad - values.begin())),
         quote(label.factor.name()), fault_of(*bad));
  });
  return labels;
}

Column coded_classes(const Column& labels, const Label& label, const Batch& batch) {
  const Column text =
      as_text(labels.type == Type::text ? labels : checked_numbers(labels, label, batch));
  std::vector<int8_t> by_code;
  for (size_t code = 0; code < text.dictionary->size(); ++code) {
    const auto found = std::ranges::find(label.classes, (*text.dictionary)[code]);
    const bool positive = found - label.classes.begin() == label.positive;
    by_code.push_back(found == label.classes.end() ? int8_t{-1} : static_cast<int8_t>(positive));
  }
  const Buffer<int8_t> coded(text.rows);
  for_each_run<int64_t>(text, [&](size_t first, std::span<int64_t> codes) {
    for (size_t i = 0; i < codes.size(); ++i) {
      coded[first + i] = is_missing(codes[i]) ? int8_t{-1} : by_code[codes[i]];
      if (coded[first + i] >= 0) continue;
      const std::string_view value = is_missing(codes[i]) ? "" : (*text.dictionary)[codes[i]];
      fail(ErrorKind::data, "{}: the label {} is {}", batch.locate(first + i),
           quote(label.factor.name()),
           value.empty() ? "missing"
                         : fmt::format("{}, and the classes are {}", quote(value),
                                       quote_list(label.classes)));
    }
  });
  return Column::view(coded.data(), coded.size(), coded.owner());
}

Column checked_weights(const Column& weights, const Field& field, const Batch& batch) {
  if (kind_of(field.type) > Kind::boolean) {
    fail(ErrorKind::data, "the weight {} is {}, not a number", quote(field.name),
         type_name(field.type));
  }
  for_each_run<double>(weights, [&](size_t first, std::span<double> values) {
    const auto bad =
        std::ranges::find_if(values, [](double v) { return !(v >= 0 && v <= largest_weight); });
    if (bad == values.end()) return;
    const std::string fault =
        !std::isfinite(*bad) ? fault_of(*bad)
        : *bad < 0           ? fmt::format("negative ({})", *bad)
                   : fmt::format("{}, which is beyond the limit of {:g}", *bad, largest_weight);
    fail(ErrorKind::data, "{}: the weight {} is {}", batch.locate(first + (bad - values.begin())),
         quote(field.name), fault);
  });
  return weights;
}

}  // namespace

Column read_label(const Model& model, const Table& raw, size_t batch, std::string_view source) {
  const size_t position = model.inputs.size();
  const Batch& whole = raw.batches[batch];
  require_kind(raw.fields[position], model.label.kind, source);
  return read_factor(model.label.factor, model.label.kind, whole.columns[position], whole);
}

Examples unlabelled_examples(const Model& model, const Table& raw, std::string_view source,
                             Context& context) {
  const FactorReader reader(model.inputs, raw, source);
  Examples examples{{{}, std::vector<Batch>(raw.batches.size())}, model.features.size()};
  context.parallel_for(raw.batches.size(), [&](size_t b) {
    const Batch& from = raw.batches[b];
    Batch& batch = examples.table.batches[b] = {from.rows, {}, from.source, from.first_row};
    batch.columns.reserve(model.features.size() + 3);
    for (const Feature& feature : model.features)
      batch.columns.push_back(read_term(feature.term, reader, from));
    batch.columns.push_back(read_offsets(model.offsets, reader, from));
    settle(batch, context.memory());
  });
  return examples;
}

Examples labelled_examples(const Model& model, const Table& raw, bool weighted,
                           std::string_view source, Context& context) {
  Examples examples = unlabelled_examples(model, raw, source, context);
  const size_t weight = model.inputs.size() + 1;
  context.parallel_for(raw.batches.size(), [&](size_t b) {
    const Batch& from = raw.batches[b];
    const Column labels = read_label(model, raw, b, source);
    std::vector<Column>& columns = examples.table.batches[b].columns;
    columns.push_back(
        (model.is_classifier() ? coded_classes : checked_numbers)(labels, model.label, from));
    columns.push_back(weighted ? checked_weights(from.columns[weight], raw.fields[weight], from)
                               : Column::constant(1, from.rows));
    settle(examples.table.batches[b], context.memory());
  });
  return examples;
}

Examples read_examples(const Model& model, const Dataset& data, const std::string& weight,
                       Context& context) {
  std::vector<Input> extras = {{model.label.factor.column, model.label.kind}};
  if (!weight.empty()) extras.push_back({weight, Kind::number});
  const Table raw = data.source().read(request_inputs(data, model.inputs, extras), context);
  return labelled_examples(model, raw, !weight.empty(), data.source().description(), context);
}

}  // namespace hedgerow
