#pragma once

#include "hedgerow/io/output.h"
#include "hedgerow/io/source.h"

namespace hedgerow {

// The label is the column named label, or else the first; a column named qid is written as such.
// The rest are numbered from 1, unless they came from libsvm and so have numbers already.
void write_libsvm(const Source& source, Output& output, Context& context);

}  // namespace hedgerow
