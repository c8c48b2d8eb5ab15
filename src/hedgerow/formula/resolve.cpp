#include "hedgerow/formula/resolve.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "hedgerow/core/error.h"

namespace hedgerow {
namespace {

void require_named_columns(const ParsedFormula& formula, const Source& source) {
  std::vector<std::string> named;
  std::set<std::string_view> seen = {""};
  const auto note = [&](const Factor& factor) {
    if (seen.insert(factor.column).second) named.push_back(factor.column);
  };
  if (formula.label) note(*formula.label);
  for (const Step& step : formula.steps) std::ranges::for_each(step.term, note);
  find_columns(source.names(), named, source.description());
}

// The terms that `term` stands for, shortest first.
std::vector<Term> expand_dots(const Term& term, std::span<const std::string> dot, size_t& work) {
  std::vector<Term> terms = {{}};
  for (const Factor& factor : term) {
    const auto columns = factor.column.empty() ? dot : std::span(&factor.column, 1);
    work += terms.size() * columns.size();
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
  require_named_columns(formula, source);
  Terms result{.label = formula.label};
  std::set<std::string_view> excluded(reserved.begin(), reserved.end());
  if (formula.label) excluded.insert(formula.label->column);
  for (const Step& step : formula.steps) {
    if (step.kind == Step::Kind::offset) excluded.insert(step.term[0].column);
  }
  std::vector<std::string> dot = source.names();
  std::erase_if(dot, [&](const std::string& name) { return excluded.contains(name); });

  std::map<Term, size_t> position_of;  // by sorted factors, since a:b is b:a
  size_t work = 0;
  for (const Step& step : formula.steps) {
    if (step.kind == Step::Kind::offset) {
      std::erase(result.offsets, step.term[0]);
      if (!step.removes) result.offsets.push_back(step.term[0]);
    } else if (step.kind != Step::Kind::term) {
      result.intercept = (step.kind == Step::Kind::intercept) != step.removes;
    } else {
      for (Term& term : expand_dots(step.term, dot, work)) {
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
