#include "python/bindings.h"

namespace hedgerow::python {

void bind_explain(nanobind::module_& /*module*/) {}

}  // namespace hedgerow::python
