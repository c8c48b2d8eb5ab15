// What an entry of a store holds. docs/formats.md describes the file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "hedgerow/formula/encoder.h"

namespace hedgerow {

struct Manifest {
  struct Part {
    std::string name;
    uint64_t rows = 0;
    uint64_t bytes = 0;
    std::string checksum;
    int64_t written_at = 0;  // nanoseconds from 1970, by the store's clock
  };

  // A column, or a group of them.
  struct Column {
    std::string name;
    std::string type;
    uint64_t width = 1;
    uint64_t nonzeros = 0;  // in the training rows; for text, the values present
    uint64_t missing = 0;
  };

  std::string build;  // the folder that has the files
  std::string source;
  std::string formula;
  std::string weight;
  std::vector<Part> train;
  std::vector<Part> valid;
  std::vector<Column> columns;
  uint64_t average_row_size = 0;  // bytes, as compact columns in memory
  Encoder encoder;

  static uint64_t rows_of(const std::vector<Part>& parts);

  // Everything but the encoder.
  std::string to_json() const;

  std::string to_bytes() const;
  static Manifest from_bytes(std::string_view bytes, std::string_view source);
};

}  // namespace hedgerow
