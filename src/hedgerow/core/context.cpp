#include "hedgerow/core/context.h"

#include <utility>

#include "hedgerow/core/error.h"
#include "hedgerow/core/resources.h"
#include "hedgerow/core/simd.h"

namespace hedgerow {
namespace {

size_t resolve_threads(int64_t threads) {
  constexpr int64_t most = 4096;
  if (threads < 0 || threads > most) {
    fail(ErrorKind::usage, "threads must be from 1 to {}, not {}", most, threads);
  }
  return threads == 0 ? available_threads() : threads;
}

}  // namespace

Context::Context(int64_t threads, Observer observer, std::string_view memory)
    : ThreadPool(resolve_threads(threads),
                 [this] {
                   memory_.trim();  // the poll for interrupts is a regular tick
                   return observer_.interrupted && observer_.interrupted();
                 }),
      observer_(std::move(observer)),
      memory_(parse_memory(memory)) {
  apply_simd_environment();
}

void Context::report(const Progress& progress) const {
  if (observer_.progress) observer_.progress(progress);
}

void Context::message(std::string_view text) const {
  if (observer_.message) observer_.message(text);
}

}  // namespace hedgerow
