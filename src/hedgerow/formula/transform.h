#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "hedgerow/core/buffer.h"
#include "hedgerow/formula/encoder.h"

namespace hedgerow {

// CSR or, if that is no smaller, dense and row-major with no `row_starts`.
struct EncodedMatrix {
  size_t rows = 0;
  size_t width = 0;
  Buffer<double> values;
  Buffer<int32_t> columns;
  Buffer<int64_t> row_starts;
  std::optional<Buffer<double>> labels;  // if the formula has a label and the data its column
};

EncodedMatrix transform(const Encoder& encoder, const Dataset& data, Context& context);

// Reads the data only once.
std::pair<Encoder, EncodedMatrix> fit_transform(const Dataset& data, std::string_view formula,
                                                const EncoderOptions& options, Context& context);

// The same, but lazy: the column "label" if there is one, then the group "features".
Dataset encoded(Encoder encoder, const Dataset& data);

}  // namespace hedgerow
