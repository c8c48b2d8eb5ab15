#include "hedgerow/formula/batch_encoder.h"

#include <algorithm>

#include "hedgerow/core/buffer.h"
#include "hedgerow/core/error.h"
#include "hedgerow/core/text.h"
#include "hedgerow/table/cell_text.h"

namespace hedgerow {
namespace {

// Applies the encoder's rule for unseen levels and missing values.
class Screen {
 public:
  Screen(const Batch& batch, std::string_view rule) : batch_(batch), rule_(rule) {}

  // Each row's position among `levels`, with one past the end for the unknown.
  Column positions(const Column& text, const Interner& levels, const Factor& factor) {
    const auto unknown = static_cast<int64_t>(levels.dictionary().size());
    std::vector<int64_t> by_code(text.type == Type::text ? text.dictionary->size() : 0, -1);
    const Buffer<int64_t> values(text.rows);
    text.read(0, values);
    for (size_t row = 0; row < values.size(); ++row) {
      const int64_t code = values[row];
      if (!is_missing(code) && by_code[code] < 0)
        by_code[code] = levels.find((*text.dictionary)[code]).value_or(unknown);
      values[row] = is_missing(code) ? unknown : by_code[code];
      if (values[row] != unknown || rule_ == "keep") continue;
      reject(row, factor,
             is_missing(code)
                 ? "missing"
                 : quote((*text.dictionary)[code]) + ", which was not seen in fitting");
    }
    return Column::from_integers(values);
  }

  Column numbers(Column column, const Factor& factor) {
    const bool may_lack =
        column.nullable || column.type == Type::real || column.type == Type::empty;
    if (rule_ == "keep" || !may_lack) return column;
    for_each_nonzero(column, [&](size_t row, double value) {
      if (is_missing(value)) reject(row, factor, "missing");
    });
    return column;
  }

  std::optional<std::vector<uint32_t>> kept_rows() const {
    if (skipped_.empty()) return std::nullopt;
    std::vector<uint32_t> kept;
    for (uint32_t row = 0; row < skipped_.size(); ++row) {
      if (!skipped_[row]) kept.push_back(row);
    }
    return kept;
  }

 private:
  void reject(size_t row, const Factor& factor, std::string_view fault) {
    if (rule_ == "error") {
      fail(ErrorKind::data, "{}: {} is {}; to go on, set invalid to skip or keep",
           batch_.locate(row), quote(factor.name()), fault);
    }
    skipped_.resize(batch_.rows);
    skipped_[row] = true;
  }

  const Batch& batch_;
  std::string_view rule_;
  std::vector<bool> skipped_;
};

Interner interned(std::span<const std::string> texts) {
  Interner interner;
  for (const std::string& text : texts) interner.intern(text);
  return interner;
}

}  // namespace

EncodingPlan::EncodingPlan(const Encoder& fitted) : encoder(fitted), blocks(fitted.blocks()) {
  std::map<Factor, size_t> position_of;
  for (const Term& term : encoder.terms) {
    terms.emplace_back();
    for (const Factor& factor : term) {
      const auto [entry, is_new] = position_of.emplace(factor, parts.size());
      terms.back().push_back(entry->second);
      if (!is_new) continue;
      const auto levels = encoder.levels.find(factor);
      parts.push_back(levels == encoder.levels.end()
                          ? Part{factor}
                          : Part{factor, encoder.level_count(factor), interned(levels->second)});
    }
  }
  if (encoder.label && encoder.label->levels) label_levels = interned(*encoder.label->levels);
}

BatchEncoder::BatchEncoder(const EncodingPlan& plan, const FactorReader& reader, const Batch& batch,
                           bool labelled)
    : plan_(&plan), rows_(batch.rows) {
  Screen screen(batch, plan.encoder.invalid);
  for (const EncodingPlan::Part& part : plan.parts) {
    const Column column = reader.read(part.factor, batch);
    columns_.push_back(part.level_count > 0 ? screen.positions(column, part.levels, part.factor)
                                            : screen.numbers(numbers_of(column), part.factor));
  }
  if (const auto& label = plan.encoder.label; label && labelled) {
    const Column column = read_factor(label->factor, label->kind, batch.columns.back(), batch);
    columns_.push_back(label->levels
                           ? screen.positions(as_text(column), plan.label_levels, label->factor)
                           : Column::from_reals(reals_of(column)));
  }
  if (const auto kept = screen.kept_rows()) {
    rows_ = kept->size();
    for (Column& column : columns_) column = column.take(*kept);
  }
}

void BatchEncoder::multiply(std::span<const size_t> term, std::vector<int64_t>& offsets,
                            std::vector<double>& values) const {
  offsets.assign(rows_, 0);
  values.assign(rows_, 1);
  for (const size_t part : term) {
    const auto level_count = static_cast<int64_t>(plan_->parts[part].level_count);
    if (level_count > 0) {
      for_each_run<int64_t>(columns_[part], [&](size_t first, std::span<int64_t> levels) {
        for (size_t i = 0; i < levels.size(); ++i)
          offsets[first + i] = offsets[first + i] * level_count + levels[i];
      });
    } else {
      for_each_run<double>(columns_[part], [&](size_t first, std::span<double> numbers) {
        for (size_t i = 0; i < numbers.size(); ++i) values[first + i] *= numbers[i];
      });
    }
  }
}

bool has_label(const Encoder& encoder, const Dataset& data) {
  return encoder.label && std::ranges::count(data.names(), encoder.label->factor.column) > 0;
}

std::vector<ColumnRequest> request_to_encode(const Encoder& encoder, const Dataset& data) {
  std::vector<Input> label;
  if (encoder.label && has_label(encoder, data))
    label.push_back({encoder.label->factor.column, encoder.label->kind});
  return request_inputs(data, encoder.inputs, label);
}

BatchEncoders encode_batches(const EncodingPlan& plan, const Table& table, std::string_view source,
                             Context& context) {
  const FactorReader reader(plan.encoder.inputs, table, source);
  const bool labelled = table.fields.size() > plan.encoder.inputs.size();
  if (labelled && plan.encoder.label)
    require_kind(table.fields.back(), plan.encoder.label->kind, source);
  BatchEncoders batches(table.batches.size());
  context.parallel_for(batches.size(), [&](size_t b) {
    batches[b].emplace(plan, reader, table.batches[b], labelled);
  });
  return batches;
}

}  // namespace hedgerow
