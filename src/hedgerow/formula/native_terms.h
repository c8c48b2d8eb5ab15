// Terms as trees take them: one column each, with no category expanded.
#pragma once

#include <span>
#include <vector>

#include "hedgerow/formula/inputs.h"

namespace hedgerow {

// Makes each term all categories or all numbers. One that mixes them becomes its two halves,
// from which a tree can form whatever the expanded columns would have offered.
std::vector<Term> native_terms(std::span<const Term> terms, const FactorReader& reader);

// The product of a term's numbers, or the combination of its categories.
Column read_term(const Term& term, const FactorReader& reader, const Batch& batch);

// Labels and offsets up to this size leave gradients room in single precision.
inline constexpr double largest_target = 1e24;

// Says what is wrong with a label or an offset that is not within that limit.
std::string fault_of(double value);

// The sum of `offsets`: zero if there are none. Fails on one that is missing or infinite.
Column read_offsets(std::span<const Factor> offsets, const FactorReader& reader,
                    const Batch& batch);

}  // namespace hedgerow
