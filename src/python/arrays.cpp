#include "python/arrays.h"

#include <memory>

#include "hedgerow/core/error.h"

namespace hedgerow::python {
namespace {

template <class... Types>
Column view_as_one_of(const InputArray& array, size_t axis) {
  const auto owner = std::make_shared<InputArray>(array);
  Column column;
  const auto try_type = [&](auto zero) {
    using T = decltype(zero);
    if (array.dtype() == nb::dtype<T>())
      column = Column::view(static_cast<const T*>(array.data()), array.shape(axis), owner);
  };
  (try_type(Types{}), ...);
  if (column.type == Type::empty) fail(ErrorKind::data, "the array's type is not supported");
  column.stride = array.stride(axis) * static_cast<ptrdiff_t>(array.itemsize());
  return column;
}

Column view_along(const InputArray& array, size_t axis) {
  return view_as_one_of<bool, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, float,
                        double>(array, axis);
}

}  // namespace

std::vector<Column> columns_of(const InputArray& array) {
  const Column column = view_along(array, 0);
  const auto item = static_cast<ptrdiff_t>(array.itemsize());
  if (array.ndim() == 1) return {column};
  std::vector<Column> columns(array.shape(1), column);
  for (ptrdiff_t c = 0; c < std::ssize(columns); ++c) columns[c].data += c * array.stride(1) * item;
  return columns;
}

Column first_row_of(const InputArray& matrix) { return view_along(matrix, 1); }

}  // namespace hedgerow::python
