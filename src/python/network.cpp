#include "hedgerow/collective/collective.h"
#include "python/bindings.h"

namespace hedgerow::python {

void bind_network(nanobind::module_& module) {
  nanobind::class_<Collective>(module, "Collective").def_prop_ro("rank", &Collective::rank);
}

}  // namespace hedgerow::python
