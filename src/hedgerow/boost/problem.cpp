#include "hedgerow/boost/problem.h"

#include <algorithm>
#include <utility>

#include "hedgerow/boost/label.h"
#include "hedgerow/core/error.h"
#include "hedgerow/core/text.h"
#include "hedgerow/data/holdout.h"
#include "hedgerow/formula/native_terms.h"
#include "hedgerow/formula/resolve.h"

namespace hedgerow {
namespace {

// What the `valid` parameter turned out to mean. At most one is set.
struct ValidationPlan {
  std::optional<Dataset> data;
  std::string column;
  std::optional<double> fraction;
};

ValidationPlan plan_validation(const Dataset& data, const std::optional<Dataset>& given,
                               const Parameters& parameters) {
  const std::string& valid = parameters.valid;
  if (given) return {.data = given};
  if (valid.empty())
    return {.fraction = parameters.early_stopping ? std::optional(0.1) : std::nullopt};
  if (std::ranges::count(data.names(), valid) > 0) return {.column = valid};
  if (const auto fraction = parse_fraction(valid)) return {.fraction = fraction};
  try {
    ReadOptions options = data.read_options();
    options.where.clear();
    return {.data = read(valid, options)};
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::not_found) throw;
    fail(error.kind(), "valid is {}, which is neither a fraction, a column{} nor a file",
         quote(valid), suggestion(valid, data.names()));
  }
}

// A rank with no values in a column cannot tell its kind, so the ranks agree on one.
void agree_on_kinds(const Table& raw, Model& model, Collective& collective) {
  std::vector<int64_t> kinds;
  for (const Field& field : raw.fields) kinds.push_back(static_cast<int64_t>(kind_of(field.type)));
  collective.max(kinds);
  for (size_t c = 0; c < raw.fields.size(); ++c) {
    const auto kind = static_cast<Kind>(kinds[c]);
    const Kind own = kind_of(raw.fields[c].type);
    if (own != kind && own != Kind::unknown) {
      fail(ErrorKind::data, "column {} is of kind {} on one rank and {} on another",
           quote(raw.fields[c].name), kind_name(own), kind_name(kind));
    }
    if (c < model.inputs.size()) model.inputs[c].kind = kind;
    if (c == model.inputs.size()) model.label.kind = kind;
  }
}

// A column with no values has no kind, whatever type its format declares for it.
void forget_types_of_empty_columns(Table& raw, Context& context) {
  context.parallel_for(raw.fields.size(), [&](size_t c) {
    const auto is_empty = [&](const Batch& batch) { return !batch.columns[c].has_values(); };
    if (!std::ranges::all_of(raw.batches, is_empty)) return;
    raw.fields[c].type = Type::empty;
    for (Batch& batch : raw.batches) batch.columns[c] = Column::missing(batch.rows);
  });
}

Terms resolve_terms(const Dataset& data, std::string_view formula,
                    std::span<const std::string> reserved, const Parameters& parameters) {
  const ParsedFormula parsed = parse_formula(formula);
  if (!parsed.label) fail(ErrorKind::usage, "the formula needs a label, as in 'y ~ .'");
  Terms terms = resolve(parsed, data.source(), reserved);
  if (terms.terms.empty())
    fail(ErrorKind::data, "the formula leaves no features in {}", data.source().description());
  data.source().find(parameters.categorical);
  for (Term& term : terms.terms) {
    for (Factor& factor : term) {
      if (factor.function == Factor::Function::none &&
          std::ranges::count(parameters.categorical, factor.column) > 0) {
        factor.function = Factor::Function::factor;
      }
    }
  }
  return terms;
}

// Moves the marked rows out of `train`.
Examples hold_out(Examples& train, const RowMarks& marks, Context& context) {
  Examples valid{side_of(train.table, marks, true, context), train.features};
  train.table = side_of(train.table, marks, false, context);
  return valid;
}

void drop_weightless_rows(Examples& examples, Context& context) {
  examples.table = examples.table.filter(context, [&](size_t b) {
    std::vector<uint32_t> kept;
    const std::vector<double> weights = values_of<double>(examples.weights(b));
    for (uint32_t row = 0; row < weights.size(); ++row) {
      if (weights[row] > 0) kept.push_back(row);
    }
    return kept;
  });
}

}  // namespace

Problem pose_problem(const Dataset& data, std::string_view formula,
                     const std::optional<Dataset>& valid, const Parameters& parameters,
                     Context& context, Collective& collective) {
  const std::string& source = data.source().description();
  const ValidationPlan plan = plan_validation(data, valid, parameters);
  std::vector<std::string> reserved = {parameters.weight, plan.column};
  std::erase(reserved, "");
  const Terms terms = resolve_terms(data, formula, reserved, parameters);
  std::vector<Factor> factors = terms.offsets;
  for (const Term& term : terms.terms) factors.insert(factors.end(), term.begin(), term.end());

  Problem problem{.weighted = !parameters.weight.empty()};
  Model& model = problem.model;
  model.label.factor = terms.label.value_or(Factor());
  model.offsets = terms.offsets;
  model.inputs = inputs_of(factors, data.source());
  Table raw = data.source().read(
      request_to_fit(data.source(), model.inputs, factors, terms.label, reserved), context);
  if (collective.total(static_cast<int64_t>(raw.rows())) == 0)
    fail(ErrorKind::data, "{} has no rows", source);
  forget_types_of_empty_columns(raw, context);
  agree_on_kinds(raw, model, collective);

  const FactorReader reader(model.inputs, raw, source);
  for (const Term& term : native_terms(terms.terms, reader)) {
    model.features.push_back({term, reader.kind(term[0]) == Kind::text});
  }
  choose_objective(model, raw, source, parameters, context, collective);
  problem.train = labelled_examples(model, raw, problem.weighted, source, context);

  if (plan.data) {
    const bool has_weights = std::ranges::count(plan.data->names(), parameters.weight) > 0;
    problem.valid = read_examples(model, *plan.data, has_weights ? parameters.weight : "", context);
  } else if (!plan.column.empty()) {
    problem.valid = hold_out(problem.train, marked_rows(raw, raw.fields.size() - 1), context);
  }
  raw = {};
  if (problem.weighted) {
    drop_weightless_rows(problem.train, context);
    if (problem.valid) drop_weightless_rows(*problem.valid, context);
  }
  if (plan.fraction) {
    const RowMarks marks =
        hashed_rows(problem.train.table, *plan.fraction, parameters.seed, context, collective);
    problem.valid = hold_out(problem.train, marks, context);
  }

  model.training_rows = collective.total(static_cast<int64_t>(problem.train.table.rows()));
  if (model.training_rows == 0) {
    fail(ErrorKind::data, "{} has no rows left to train on: {}", source,
         problem.weighted ? fmt::format("those not held out all have the weight {} zero",
                                        quote(parameters.weight))
                          : "they are all held out for validation");
  }
  if (problem.valid && collective.total(static_cast<int64_t>(problem.valid->table.rows())) == 0) {
    fail(ErrorKind::data, "there are no validation rows");
  }
  return problem;
}

}  // namespace hedgerow
