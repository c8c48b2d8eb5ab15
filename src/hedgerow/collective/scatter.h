#pragma once

#include <string>
#include <vector>

#include "hedgerow/collective/collective.h"

namespace hedgerow {

// Sends to_each[r] to rank r, and returns the items that came from each rank.
template <class T>
std::vector<std::vector<T>> scatter(std::vector<std::vector<T>> to_each, Collective& collective) {
  if (collective.size() == 1) return to_each;
  std::vector<std::string> messages;
  for (const std::vector<T>& items : to_each)
    messages.emplace_back(reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T));
  messages = collective.exchange(std::move(messages));
  for (size_t rank = 0; rank < messages.size(); ++rank) {
    to_each[rank].resize(messages[rank].size() / sizeof(T));
    messages[rank].copy(reinterpret_cast<char*>(to_each[rank].data()),
                        to_each[rank].size() * sizeof(T));
  }
  return to_each;
}

}  // namespace hedgerow
