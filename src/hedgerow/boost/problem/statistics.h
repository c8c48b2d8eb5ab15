// Features that say what the other rows of a level, or of a combination of levels, are like. They
// serve where levels have too few rows each to be split off in sets.
#pragma once

#include "hedgerow/boost/problem/problem.h"

namespace hedgerow {

// Whether a category has many levels, and few rows for each.
bool has_thin_levels(const Feature& feature, uint64_t rows);

// Gives the model a mean label and a count for each category with thin levels, or if `combined`,
// for each with many, and means for combinations too. A model whose training goes on keeps its own.
void add_statistics(Problem& problem, bool combined, const Parameters& parameters, const Job& job);

void drop_unused_statistics(Model& model);

}  // namespace hedgerow
