#pragma once

#include <nanobind/nanobind.h>

#include "python/scorer.h"

namespace hedgerow::python {

void bind_prediction(nanobind::class_<Scorer>& model);

}  // namespace hedgerow::python
