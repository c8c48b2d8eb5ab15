#include "hedgerow/loader/arena.h"

namespace hedgerow {

void Arena::write(uint64_t offset, std::span<const std::byte> bytes) {
  const size_t resident = resident_part(offset, bytes.size());
  if (resident > 0) std::memcpy(memory_.data() + offset, bytes.data(), resident);
  if (resident == bytes.size()) return;
  std::call_once(opened_, [&] { file_.emplace(); });
  file_->write(offset + resident - memory_.size(), bytes.subspan(resident));
}

void Arena::read(uint64_t offset, std::span<std::byte> bytes) const {
  const size_t resident = resident_part(offset, bytes.size());
  if (resident > 0) std::memcpy(bytes.data(), memory_.data() + offset, resident);
  if (resident < bytes.size())
    file_->read(offset + resident - memory_.size(), bytes.subspan(resident));
}

}  // namespace hedgerow
