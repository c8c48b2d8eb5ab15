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

// A view of a matrix's first row, as if it were a column.
Column first_row_of(const InputArray& matrix);

// Hands a contiguous container over to NumPy: as a vector, or as rows of a `width` above one.
template <class Container>
auto to_numpy(Container values, size_t width = 1) {
  using Value = std::remove_reference_t<decltype(*values.data())>;
  auto* kept = new Container(std::move(values));
  const nb::capsule owner(kept,
                          [](void* memory) noexcept { delete static_cast<Container*>(memory); });
  const size_t shape[] = {kept->size() / width, width};
  return nb::ndarray<nb::numpy, Value>(kept->data(), width > 1 ? 2 : 1, shape, owner);
}

}  // namespace hedgerow::python
