#include "python/bindings.h"
#include "python/call.h"

NB_MODULE(_core, module) {
  module.attr("version") = HEDGEROW_VERSION;
  hedgerow::python::register_errors();
  hedgerow::python::bind_data(module);
  hedgerow::python::bind_model(module);
}
