#pragma once

#include <span>
#include <string>

#include "hedgerow/formula/parser.h"
#include "hedgerow/io/source.h"

namespace hedgerow {

// Applies a formula's steps to the columns of `source`. '.' is every column except the label,
// the offsets, the source's identifiers and `reserved`; a group's name is all of its columns.
// Naming an absent column is an error, even to remove it.
Terms resolve(const ParsedFormula& formula, const Source& source,
              std::span<const std::string> reserved = {});

}  // namespace hedgerow
