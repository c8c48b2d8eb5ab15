// A batch as one run of bytes, for a checkpoint to hold. It never outlives the process.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "hedgerow/io/source.h"
#include "hedgerow/table/sparse_rows.h"

namespace hedgerow {

using BlockBytes = std::shared_ptr<const std::string>;

struct EncodedBlock {
  std::string bytes;
  uint64_t rows = 0;
  uint64_t nonzeros = 0;  // among the numbers; a missing value is one
  bool is_csr = false;
};

// The numbers are stored by column or as CSR, whichever is smaller; other columns always by column.
EncodedBlock encode_block(const Batch& batch);
EncodedBlock encode_block(const SparseRows& rows);

// Dense columns are views of `bytes`.
Batch decode_columns(const BlockBytes& bytes, std::span<const Field> fields, Request request);

// Of a block that was made from rows.
SparseRows decode_rows(const BlockBytes& bytes);

}  // namespace hedgerow
