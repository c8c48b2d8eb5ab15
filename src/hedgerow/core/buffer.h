#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

namespace hedgerow {

// Uninitialised, cache-line aligned memory. Large blocks ask for huge pages, and go back to the
// system as soon as they are released.
std::shared_ptr<void> allocate(size_t bytes);

// A fixed-size array that, unlike std::vector, does not touch its pages until they are written.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  explicit Buffer(size_t size) : memory_(allocate(size * sizeof(T))), size_(size) {}
  Buffer(std::shared_ptr<void> memory, size_t size) : memory_(std::move(memory)), size_(size) {}
  Buffer(Buffer&&) noexcept = default;
  Buffer& operator=(Buffer&&) noexcept = default;

  T* data() const { return static_cast<T*>(memory_.get()); }
  size_t size() const { return memory_ ? size_ : 0; }
  bool empty() const { return size() == 0; }
  T* begin() const { return data(); }
  T* end() const { return data() + size(); }
  T& operator[](size_t index) const { return data()[index]; }

  // For scratch space: makes room for `size` items, and keeps none of the old ones if it grows.
  T* ensure(size_t size) {
    if (size > this->size()) *this = Buffer(size + size / 4);
    return data();
  }

  // Keeps the memory alive beyond this object.
  const std::shared_ptr<void>& owner() const { return memory_; }

 private:
  std::shared_ptr<void> memory_;
  size_t size_ = 0;
};

}  // namespace hedgerow
