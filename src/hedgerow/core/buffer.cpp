#include "hedgerow/core/buffer.h"

#include <sys/mman.h>

#include <new>

namespace hedgerow {

std::shared_ptr<void> allocate(size_t bytes) {
  constexpr size_t huge_page = size_t{2} << 20;
  constexpr std::align_val_t cache_line{64};
  if (bytes < huge_page) {
    return {::operator new(bytes, cache_line),
            [](void* memory) { ::operator delete(memory, cache_line); }};
  }
  size_t mapped = bytes + huge_page;
  void* base = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (base == MAP_FAILED) throw std::bad_alloc();
  const auto unmap = [base, mapped](void* /*aligned*/) { munmap(base, mapped); };
  std::align(huge_page, bytes, base, mapped);
  madvise(base, bytes, MADV_HUGEPAGE);
  return {base, unmap};
}

}  // namespace hedgerow
