// NumPy arrays in and out, without copies.
#pragma once

#include <nanobind/ndarray.h>

#include <utility>
#include <vector>

#include "hedgerow/table/column.h"

namespace hedgerow::python {

namespace nb = nanobind;

using InputArray = nb::ndarray<nb::ro, nb::device::cpu>;

// Views of a matrix's columns, or of a vector. They keep the array alive.
std::vector<Column> columns_of(const InputArray& array);

// Hands a contiguous container over to NumPy.
template <class Container>
auto to_numpy(Container values) {
  using Value = std::remove_reference_t<decltype(*values.data())>;
  auto* kept = new Container(std::move(values));
  const nb::capsule owner(kept,
                          [](void* memory) noexcept { delete static_cast<Container*>(memory); });

  return nb::ndarray<nb::numpy, Value>(kept->data(), {kept->size()}, owner);
}

}  // namespace hedgerow::python
