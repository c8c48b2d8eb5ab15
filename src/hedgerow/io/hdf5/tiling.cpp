#include "hedgerow/io/hdf5/tiling.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

namespace hedgerow::hdf5 {

Tiling::Tiling(Index shape, Index tile, size_t element_size, Range rows,
               const std::optional<std::vector<size_t>>& columns)
    : shape_(std::move(shape)),
      tile_(std::move(tile)),
      bands_(shape_.size()),
      tile_strides_(shape_.size()),
      result_strides_(shape_.size()),
      whole_from_(shape_.size()) {
  size_t tile_stride = element_size;
  size_t result_stride = element_size;
  for (size_t axis = shape_.size(); axis-- > 0;) {
    std::vector<Range> wanted = {axis == 0 ? rows : Range{0, shape_[axis]}};
    if (axis == 1 && columns) {
      wanted.clear();
      for (const size_t column : *columns) {
        if (wanted.empty() || wanted.back().end != column) wanted.push_back({column, column});
        ++wanted.back().end;
      }
    }
    std::map<size_t, std::vector<Run>> by_origin;
    size_t length = 0;
    for (const Range range : wanted) {
      for (size_t index = range.begin; index < range.end;) {
        const size_t from = index % tile_[axis];
        const size_t count = std::min(tile_[axis] - from, range.end - index);
        by_origin[index - from].push_back({from, length, count});
        index += count;
        length += count;
      }
    }
    for (auto& [origin, own] : by_origin) bands_[axis].push_back({origin, std::move(own)});
    tile_strides_[axis] = std::exchange(tile_stride, tile_stride * tile_[axis]);
    result_strides_[axis] = std::exchange(result_stride, result_stride * length);
    const bool alike = bands_[axis].size() == 1 && wanted.size() == 1 && length == tile_[axis];
    if (alike && axis > 0 && whole_from_ == axis + 1) whole_from_ = axis;
  }
}

size_t Tiling::tiles() const {
  size_t count = 1;
  for (const auto& bands : bands_) count *= bands.size();
  return count;
}

Tiling::Index Tiling::origin(size_t tile) const {
  Index index(shape_.size());
  for (size_t axis = shape_.size(); axis-- > 0; tile /= bands_[axis].size()) {
    index[axis] = bands_[axis][tile % bands_[axis].size()].origin;
  }
  return index;
}

Tiling::Index Tiling::extent(const Index& origin) const {
  Index result(shape_.size());
  for (size_t axis = 0; axis < shape_.size(); ++axis)
    result[axis] = std::min(tile_[axis], shape_[axis] - origin[axis]);
  return result;
}

const std::vector<Tiling::Run>& Tiling::runs(size_t axis, size_t origin) const {
  return std::ranges::lower_bound(bands_[axis], origin, {}, &Band::origin)->runs;
}

std::optional<size_t> Tiling::contiguous_offset(const Index& origin) const {
  const Run rows = runs(0, origin[0]).front();
  return whole_from_ == 1 && rows.length == tile_[0] ? std::optional(rows.to * result_strides_[0])
                                                     : std::nullopt;
}

void Tiling::place(const Index& origin, size_t axis, const std::byte* tile,
                   std::byte* result) const {
  const size_t from_stride = tile_strides_[axis];
  const size_t to_stride = result_strides_[axis];
  for (const Run& run : runs(axis, origin[axis])) {
    const std::byte* from = tile + run.from * from_stride;
    std::byte* to = result + run.to * to_stride;
    if (axis + 1 == whole_from_) {
      std::memcpy(to, from, run.length * from_stride);
    } else if (axis + 2 ==
               whole_from_) {  // a matrix's rows are often short, so they get a flat loop
      const size_t item = tile_strides_[axis + 1];
      for (const Run& inner : runs(axis + 1, origin[axis + 1])) {
        for (size_t i = 0; i < run.length; ++i) {
          std::memcpy(to + i * to_stride + inner.to * item,
                      from + i * from_stride + inner.from * item, inner.length * item);
        }
      }
    } else {
      for (size_t i = 0; i < run.length; ++i)
        place(origin, axis + 1, from + i * from_stride, to + i * to_stride);
    }
  }
}

}  // namespace hedgerow::hdf5
