#pragma once

#include <optional>

#include "hedgerow/io/hdf5/library.h"
#include "hedgerow/io/hdf5/matrix.h"

namespace hedgerow::hdf5 {

// How a stored type of numbers is held in memory.
struct Element {
  ElementType type;
  Id memory_type;
  bool is_plain = false;    // the stored bytes need no conversion,
  bool is_swapped = false;  // or only reversing
};

// Nothing for a type that is not a number. Enumerations are their integers, except h5py's booleans.
std::optional<Element> element_of(hid_t stored_type);

// The type that h5py would store.
Id stored_type_of(ElementType type);

}  // namespace hedgerow::hdf5
