#include "hedgerow/boost/cross_validation.h"

#include <utility>

#include "hedgerow/boost/problem/lots.h"
#include "hedgerow/boost/tuning.h"
#include "hedgerow/boost/validator.h"
#include "hedgerow/core/error.h"

namespace hedgerow {
namespace {

Fold judge(const Model& model, const Examples& held, uint64_t rows, const Job& job) {
  const Binner binner(model.features);
  const HistogramLayout histogram(model.features, binner, held.table, job.collective);
  Validator validator(held, model, binner, histogram, job.context);
  validator.add(model.trees);
  Fold fold{rows, model.rounds(), {}};
  for (const std::string& metric : objective_kind(model.objective).metrics)
    fold.metrics[metric] = validator.measure(metric, job.collective);
  return fold;
}

}  // namespace

std::vector<Fold> cross_validate(const Dataset& data, std::string_view formula, int64_t folds,
                                 const Parameters& parameters, const TrainingSetup& setup) {
  return as_job(parameters, setup, [&](const Job& job) {
    if (folds < 2 || folds > 1000)
      fail(ErrorKind::usage, "folds must be from 2 to 1000, not {}", folds);
    if (!parameters.run.empty()) fail(ErrorKind::usage, "cross-validation cannot be a named run");
    const Problem whole = pose_problem(data, formula, parameters, job);
    const int64_t all_rows = job.collective.total(static_cast<int64_t>(whole.train.table.rows()));
    std::vector<Fold> results;
    const Lots lots(whole.train, !whole.model.group.empty(), job);
    for (int64_t fold = 0; fold < folds; ++fold) {
      Problem problem = whole;
      const Examples held = problem.hold_out(
          lots.mark(hash_combine(4, parameters.seed),
                    [&](uint64_t lot) { return std::cmp_equal(lot % folds, fold); }),
          job.context);
      const int64_t rows = job.collective.total(static_cast<int64_t>(held.table.rows()));
      if (rows == 0 || rows == all_rows)
        fail(ErrorKind::data, "{} has too few distinct rows or groups for {} folds",
             data.source().description(), folds);
      results.push_back(judge(fit(std::move(problem), parameters, job), held, rows, job));
    }
    return results;
  });
}

}  // namespace hedgerow
