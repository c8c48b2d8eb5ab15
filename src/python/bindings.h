#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace hedgerow::python {

void bind_data(nanobind::module_& module);
void bind_model(nanobind::module_& module);

// A path, from os.fsencode.
inline std::string path_of(const nanobind::bytes& path) { return {path.c_str(), path.size()}; }

}  // namespace hedgerow::python
