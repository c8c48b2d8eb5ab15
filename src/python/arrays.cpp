#include "python/arrays.h"

#include <memory>

#include "hedgerow/core/error.h"

namespace hedgerow::python {
namespace {

template <class... Types>
Column view_as_one_of(const InputArray& array) {
  const auto owner = std::make_shared<InputArray>(array);
  Column column;
  const auto try_type = [&](auto zero) {
    using T = decltype(zero);
    if (array.dtype() == nb::dtype<T>())
      column = Column::view(static_cast<const T*>(array.data()), array.shape(0), owner);
  };
  (try_type(Types{}), ...);
  if (column.type == Type::empty) fail(ErrorKind::data, "the array's type is not supported");
  return column;
}

}  // namespace

std::vector<Column> columns_of(const InputArray& array) {
  Column column = view_as_one_of<bool, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t,
                                 uint32_t, float, double>(array);
  const auto item = static_cast<ptrdiff_t>(array.itemsize());
  column.stride = array.stride(0) * item;
  if (array.ndim() == 1) return {column};
  std::vector<Column> columns(array.shape(1), column);
  for (ptrdiff_t c = 0; c < std::ssize(columns); ++c) columns[c].data += c * array.stride(1) * item;
  return columns;
}

}  // namespace hedgerow::python
