#pragma once

#include <openssl/types.h>

#include <array>
#include <cstdint>

namespace hedgerow {

using SharedKey = std::array<uint8_t, 32>;

// Makes `context`, as client and as server, speak TLS 1.3 with holders of `key` and nobody else.
// The key must outlive the context.
void require_shared_key(SSL_CTX* context, const SharedKey& key);

}  // namespace hedgerow
