// Each target feeds bytes to one parser, which may refuse them but must do nothing worse.
#pragma once

#include <cstdint>
#include <string_view>

#include "hedgerow/core/error.h"
#include "hedgerow/io/csv/tokenizer.h"

void fuzz(std::string_view bytes);

// NOLINTNEXTLINE(*-naming, misc-definitions-in-headers): libFuzzer's entry point
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    fuzz({reinterpret_cast<const char*>(data), size});
  } catch (const hedgerow::Error&) {
    return 0;
  } catch (const hedgerow::csv::LineError&) {
    return 0;
  }
  return 0;
}
