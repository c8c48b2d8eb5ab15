#include "hedgerow/formula/resolve.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "hedgerow/core/error.h"

namespace hedgerow {
namespace {

// The columns that '.' (the empty name) and each group's name stand for.
using Plurals = std::map<std::string, std::vector<std::string>>;

Plurals find_plurals(const ParsedFormula& formula, const Source& source,
                     std::span<const std::string> reserved) {
  std::set<std::string_view> excluded(reserved.begin(), reserved.end());
  excluded.insert(source.identifiers().begin(), source.identifiers().end());
  if (formula.label) excluded.insert(formula.label->column);
  for (const Step& step : formula.steps) {
    if (step.kind == Step::Kind::offset) excluded.insert(step.term[0].column);
  }
  Plurals plurals;
  const auto add = [&](const std::string& name, Range columns) {
    std::ranges::copy_if(columns.of(source.names()), std::back_inserter(plurals[name]),
                         [&](const std::string& column) { return !excluded.contains(column); });
  };
  add("", {0, source.all_names().size()});
  for (const ColumnGroup& group : source.groups()) {
    if (std::ranges::count(source.names(), group.name) == 0) add(group.name, group.columns);
  }
  return plurals;
}

void require_named_columns(const ParsedFormula& formula, const Source& source,
                           const Plurals& plurals) {
  std::vector<std::string> named;
  std::set<std::string_view> seen;
  const auto note = [&](const Factor& factor, bool may_be_plural) {
    if (may_be_plural && plurals.contains(factor.column)) return;
    if (seen.insert(factor.column).second) named.push_back(factor.column);
  };
  if (formula.label) note(*formula.label, false);
  for (const Step& step : formula.steps) {
    for (const Factor& factor : step.term) note(factor, step.kind == Step::Kind::term);
  }
  find_columns(source.names(), named, source.description());
}

// The terms that `term` stands for, shortest first.
std::vector<Term> expand(const Term& term, const Plurals& plurals, size_t& work) {
  std::vector<Term> terms = {{}};
  for (const Factor& factor : term) {
    const auto plural = plurals.find(factor.column);
    const std::span<const std::string> columns =
        plural != plurals.end() ? std::span(plural->second) : std::span(&factor.column, 1);
    if (term.size() > 1) work += terms.size() * columns.size();
    if (work > 4 * most_terms) {
      fail(ErrorKind::usage, "the formula multiplies out to too many terms (the limit is {})",
           most_terms);
    }
    std::vector<Term> longer;
    for (const Term& start : terms) {
      for (const std::string& column : columns) {
        const Factor next{column, factor.function};
        longer.push_back(start);
        if (std::ranges::count(start, next) == 0) longer.back().push_back(next);
      }
    }
    terms = std::move(longer);
  }
  std::ranges::stable_sort(terms, {}, &Term::size);
  return terms;
}

}  // namespace

Terms resolve(const ParsedFormula& formula, const Source& source,
              std::span<const std::string> reserved) {
  const Plurals plurals = find_plurals(formula, source, reserved);
  require_named_columns(formula, source, plurals);
  Terms result{.label = formula.label};
  std::map<Term, size_t> position_of;  // by sorted factors, since a:b is b:a
  size_t work = 0;
  for (const Step& step : formula.steps) {
    if (step.kind == Step::Kind::offset) {
      std::erase(result.offsets, step.term[0]);
      if (!step.removes) result.offsets.push_back(step.term[0]);
    } else if (step.kind != Step::Kind::term) {
      result.intercept = (step.kind == Step::Kind::intercept) != step.removes;
    } else {
      for (Term& term : expand(step.term, plurals, work)) {
        Term key = term;
        std::ranges::sort(key);
        const auto [entry, is_new] = position_of.try_emplace(std::move(key), result.terms.size());
        if (is_new) result.terms.push_back(std::move(term));
        if (!step.removes) continue;
        result.terms[entry->second].clear();
        position_of.erase(entry);
      }
    }
  }
  std::erase_if(result.terms, [](const Term& term) { return term.empty(); });
  return result;
}

}  // namespace hedgerow
