#include "hedgerow/collective/tls.h"

#include <openssl/ssl.h>

#include <algorithm>
#include <cstring>

#include "hedgerow/core/error.h"

namespace hedgerow {
namespace {

constexpr char identity[] = "hedgerow";

// Not the context's "app data", which Asio owns.
int key_slot() {
  static const int slot = SSL_CTX_get_ex_new_index(0, nullptr, nullptr, nullptr, nullptr);
  return slot;
}

unsigned copy_key(SSL* connection, unsigned char* out, unsigned room) {
  const auto& key =
      *static_cast<const SharedKey*>(SSL_CTX_get_ex_data(SSL_get_SSL_CTX(connection), key_slot()));
  if (room < key.size()) return 0;
  std::ranges::copy(key, out);
  return key.size();
}

unsigned offer_key(SSL* connection, const char* /*hint*/, char* name, unsigned name_room,
                   unsigned char* out, unsigned room) {
  // No authority is trusted, so a server that answers with a certificate instead is refused.
  SSL_set_verify(connection, SSL_VERIFY_PEER, nullptr);
  if (name_room < sizeof(identity)) return 0;
  std::memcpy(name, identity, sizeof(identity));
  return copy_key(connection, out, room);
}

unsigned find_key(SSL* connection, const char* /*name*/, unsigned char* out, unsigned room) {
  return copy_key(connection, out, room);
}

}  // namespace

void require_shared_key(SSL_CTX* context, const SharedKey& key) {
  // These callbacks give keys for SHA-256 suites only.
  if (SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256") != 1 ||
      SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) != 1 ||
      SSL_CTX_set_num_tickets(context, 0) != 1 ||
      SSL_CTX_set_ex_data(context, key_slot(), const_cast<SharedKey*>(&key)) != 1) {
    fail(ErrorKind::io, "this OpenSSL cannot make TLS 1.3 connections with a pre-shared key");
  }
  SSL_CTX_set_psk_client_callback(context, offer_key);
  SSL_CTX_set_psk_server_callback(context, find_key);
}

}  // namespace hedgerow
