#include "hedgerow/loader/recycler.h"

#include <algorithm>
#include <utility>

namespace hedgerow {

Buffer<std::byte> Recycler::take(size_t size) const {
  constexpr size_t least_worth_keeping = size_t{1} << 20;
  if (size < least_worth_keeping) return Buffer<std::byte>(size);

  const auto buffer = std::make_shared<Buffer<std::byte>>();
  const std::scoped_lock lock(shelf_->mutex);
  const auto found = std::ranges::find(shelf_->spare, size, &Buffer<std::byte>::size);
  if (found == shelf_->spare.end()) {
    *buffer = Buffer<std::byte>(size);
  } else {
    *buffer = std::move(*found);
    shelf_->spare.erase(found);
  }
  // A batch may outlive its stream, and then its memory is simply freed.
  const auto give_back = [buffer, home = std::weak_ptr(shelf_)](void* /*memory*/) {
    if (const auto shelf = home.lock()) {
      const std::scoped_lock returning(shelf->mutex);
      shelf->spare.push_back(std::move(*buffer));
    }
  };
  return {std::shared_ptr<void>(buffer->data(), give_back), size};
}

}  // namespace hedgerow
