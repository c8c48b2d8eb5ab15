// Boosting at its plainest: one thread, no SIMD, rows that never move, a fresh histogram for each
// node, and one best leaf split at a time. It shares only the bin edges and the intercept with
// the real trainer, whose trees it must match bit for bit.
#pragma once

#include <cstdint>
#include <vector>

#include "hedgerow/boost/parameters.h"
#include "hedgerow/model/model.h"

namespace hedgerow::test {

struct ReferenceRow {
  std::vector<uint32_t> bins;
  double label = 0;
  float weight = 1;
};

std::vector<ReferenceRow> reference_rows(const Model& model, const Dataset& data,
                                         const std::string& weight);

struct ReferenceFit {
  std::vector<Tree> trees;
  int wide_trees = 0;  // how many needed more than 16 bits
};

ReferenceFit reference_fit(const Model& model, const std::vector<ReferenceRow>& rows,
                           const Parameters& parameters);

double reference_score(const Model& model, const ReferenceRow& row);

}  // namespace hedgerow::test
