#include "hedgerow/io/hdf5/filters.h"

#include <hdf5.h>
#include <libdeflate.h>
#include <lzf.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <new>
#include <utility>

#include "hedgerow/io/hdf5/shuffle.h"

namespace hedgerow::hdf5 {

namespace {

uint32_t fletcher32_of(std::span<const std::byte> bytes) {
  // Words are big-endian, and both sums are in ones' complement: a multiple of 65535 is not zero.
  const auto fold = [](uint64_t sum) { return sum == 0 ? 0 : (sum - 1) % 65535 + 1; };
  uint64_t low = 0;
  uint64_t high = 0;
  while (!bytes.empty()) {
    const auto run = bytes.first(std::min<size_t>(bytes.size(), size_t{1} << 20));
    for (size_t i = 0; i + 1 < run.size(); i += 2) {
      high += low += std::to_integer<uint64_t>(run[i]) << 8 | std::to_integer<uint64_t>(run[i + 1]);
    }
    if (run.size() % 2 == 1) high += low += std::to_integer<uint64_t>(run.back()) << 8;
    low = fold(low);
    high = fold(high);
    bytes = bytes.subspan(run.size());
  }
  return static_cast<uint32_t>(high << 16 | low);
}

// The third parameter is the chunk's size, which is too small for strings or with a checksum.
size_t undo_lzf(unsigned /*flags*/, size_t count, const unsigned parameters[], size_t size,
                size_t* capacity, void** buffer) {
  for (size_t room = std::max<size_t>(count > 2 ? parameters[2] : 0, size); room <= UINT32_MAX;
       room *= 2) {
    void* out = H5allocate_memory(room, false);
    errno = 0;
    const size_t produced = out == nullptr ? 0 : lzf_decompress(*buffer, size, out, room);
    const bool needs_room = produced == 0 && errno == E2BIG;
    if (produced > 0) {
      std::swap(*buffer, out);
      *capacity = room;
    }
    H5free_memory(out);
    if (!needs_room) return produced;
  }
  return 0;
}

}  // namespace

void register_lzf() {
  const H5Z_class2_t filter{H5Z_CLASS_T_VERS, lzf, 0, 1, "lzf", nullptr, nullptr, undo_lzf};
  // Another user of the same library, such as a distribution's h5py, may have a filter that writes
  // too.
  if (H5Zfilter_avail(lzf) <= 0) H5Zregister(&filter);
}

ChunkDecoder::ChunkDecoder()
    : inflater_(libdeflate_alloc_decompressor(), libdeflate_free_decompressor) {
  if (!inflater_) throw std::bad_alloc();
}

bool ChunkDecoder::decode(std::span<const int> filters, uint32_t skipped, size_t element_size,
                          std::span<std::byte> out) {
  constexpr size_t checksum_size = 4;
  std::span<std::byte> data(buffers_[0].data(), size_);
  size_t spare = 1;
  for (size_t i = filters.size(); i-- > 0;) {
    if ((skipped >> i & 1) != 0) continue;
    if (filters[i] == fletcher32) {
      uint32_t stored = 0;
      if (data.size() < checksum_size) return false;
      data = data.first(data.size() - checksum_size);
      std::memcpy(&stored, data.data() + data.size(), checksum_size);
      if (stored != fletcher32_of(data)) return false;
      continue;
    }
    // The last step writes straight into the result. Earlier ones may yield a checksum too.
    const size_t room = out.size() + i * checksum_size;
    const std::span next =
        i == 0 ? out : std::span(buffers_[std::exchange(spare, 1 - spare)].ensure(room), room);
    size_t size = data.size();
    if (filters[i] == shuffle) {
      if (size > next.size()) return false;
      unshuffle_bytes(data, element_size, next.data());
    } else if (filters[i] == lzf) {
      size = lzf_decompress(data.data(), data.size(), next.data(), next.size());
    } else if (libdeflate_zlib_decompress(inflater_.get(), data.data(), data.size(), next.data(),
                                          next.size(), &size) != LIBDEFLATE_SUCCESS) {
      return false;
    }
    data = next.first(size);
  }
  if (data.size() != out.size()) return false;
  if (data.data() != out.data()) std::ranges::copy(data, out.data());
  return true;
}

std::vector<std::byte> encode_chunk(std::span<const std::byte> chunk, size_t element_size,
                                    int level) {
  const Buffer<std::byte> shuffled(chunk.size());
  shuffle_bytes(chunk, element_size, shuffled.data());
  const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> deflater(
      libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  if (!deflater) throw std::bad_alloc();
  std::vector<std::byte> out(libdeflate_zlib_compress_bound(deflater.get(), chunk.size()));
  out.resize(libdeflate_zlib_compress(deflater.get(), shuffled.data(), shuffled.size(), out.data(),
                                      out.size()));
  return out;
}

}  // namespace hedgerow::hdf5
