#include "hedgerow/io/hdf5/element.h"

#include <algorithm>
#include <bit>

namespace hedgerow::hdf5 {
namespace {

constexpr std::string_view activity = "making an HDF5 type";

Id copy_of(hid_t type) { return {H5Tcopy(type), activity}; }

Id real_type(size_t size) {
  Id type = copy_of(size == 8 ? H5T_IEEE_F64LE : H5T_IEEE_F32LE);
  if (size == 2) {  // IEEE half precision, which the library predefines only from 1.14.4
    check(H5Tset_fields(type, 15, 10, 5, 0, 10), activity);
    check(H5Tset_size(type, 2), activity);
    check(H5Tset_ebias(type, 15), activity);
  }
  return type;
}

Id integer_type(size_t size, bool is_signed) {
  const hid_t types[2][4] = {{H5T_STD_U8LE, H5T_STD_U16LE, H5T_STD_U32LE, H5T_STD_U64LE},
                             {H5T_STD_I8LE, H5T_STD_I16LE, H5T_STD_I32LE, H5T_STD_I64LE}};
  return copy_of(types[is_signed ? 1 : 0][std::countr_zero(size)]);
}

bool has_members(hid_t type, std::string_view first, std::string_view second) {
  return H5Tget_nmembers(type) == 2 && adopt(H5Tget_member_name(type, 0)) == first &&
         adopt(H5Tget_member_name(type, 1)) == second;
}

std::optional<ElementType> element_type(hid_t type) {
  const size_t size = std::min<size_t>(8, std::bit_ceil(H5Tget_size(type)));
  switch (H5Tget_class(type)) {
    case H5T_ENUM:
      if (size == 1 && has_members(type, "FALSE", "TRUE")) return ElementType{'b', 1};
      [[fallthrough]];
    case H5T_INTEGER:
      return ElementType{H5Tget_sign(type) == H5T_SGN_NONE ? 'u' : 'i', size};
    case H5T_BITFIELD:
      return ElementType{'u', size};
    case H5T_FLOAT:
      return ElementType{'f',
                         size == 2 && H5Tget_ebias(type) == 15 ? 2 : std::max<size_t>(size, 4)};
    case H5T_COMPOUND:
      if (!has_members(type, "r", "i") || H5Tget_member_class(type, 0) != H5T_FLOAT)
        return std::nullopt;
      return ElementType{'c', H5Tget_size(type) <= 8 ? 8U : 16U};
    default:
      return std::nullopt;
  }
}

}  // namespace

Id stored_type_of(ElementType type) {
  if (type.kind == 'f') return real_type(type.size);
  if (type.kind == 'c') {
    Id pair(H5Tcreate(H5T_COMPOUND, type.size), activity);
    check(H5Tinsert(pair, "r", 0, real_type(type.size / 2)), activity);
    check(H5Tinsert(pair, "i", type.size / 2, real_type(type.size / 2)), activity);
    return pair;
  }
  if (type.kind != 'b') return integer_type(type.size, type.kind == 'i');
  Id flag(H5Tenum_create(H5T_STD_I8LE), activity);
  for (const int8_t value : {0, 1})
    check(H5Tenum_insert(flag, value == 0 ? "FALSE" : "TRUE", &value), activity);
  return flag;
}

std::optional<Element> element_of(hid_t stored_type) {
  const std::optional<ElementType> type = element_type(stored_type);
  if (!type) return std::nullopt;
  const H5T_class_t kind = H5Tget_class(stored_type);
  // These two convert only within their class.
  Element element{*type, kind == H5T_ENUM || kind == H5T_BITFIELD
                             ? Id(H5Tget_native_type(stored_type, H5T_DIR_ASCEND), activity)
                             : stored_type_of(*type)};
  if (H5Tget_size(element.memory_type) != type->size) return std::nullopt;
  element.is_plain = H5Tequal(stored_type, element.memory_type) > 0;
  if (kind == H5T_INTEGER || kind == H5T_FLOAT) {
    const Id reversed = copy_of(element.memory_type);
    check(H5Tset_order(reversed, H5T_ORDER_BE), activity);
    element.is_swapped = !element.is_plain && H5Tequal(stored_type, reversed) > 0;
  }
  return element;
}

}  // namespace hedgerow::hdf5
