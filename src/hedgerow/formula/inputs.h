// The columns that a fitted formula depends on: found by name in any data, checked, and evaluated.
#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "hedgerow/data/dataset.h"
#include "hedgerow/formula/terms.h"

namespace hedgerow {

// What must stay the same of a column between fitting and use. Storage types need not.
enum class Kind : uint8_t { unknown, number, boolean, time, text };

Kind kind_of(Type type);
Kind kind_of(const Factor& factor, Kind of_column);
std::string_view kind_name(Kind kind);

struct Input {
  std::string name;
  Kind kind = Kind::unknown;
};

// The columns that `factors` mention, once each, in the order that `source` has them.
std::vector<Input> inputs_of(std::span<const Factor> factors, const Source& source);

// Finds `inputs` in `data` by name. Data without names, such as a matrix, is matched by position
// if it has just as many columns. `extras` follow, always by name.
std::vector<ColumnRequest> request_inputs(const Dataset& data, std::span<const Input> inputs,
                                          std::span<const Input> extras = {});

// The columns to fit on: `inputs`, whose kinds are yet unknown, then the label's, then `others`.
std::vector<ColumnRequest> request_to_fit(const Source& source, std::span<const Input> inputs,
                                          std::span<const Factor> factors,
                                          const std::optional<Factor>& label,
                                          std::span<const std::string> others);

// Fails if `field` cannot stand for a column that was of the kind `fitted`.
void require_kind(const Field& field, Kind fitted, std::string_view source);

// Text for factor() and for a column fitted as text; otherwise numbers or times.
Column read_factor(const Factor& factor, Kind fitted, const Column& column, const Batch& batch);

// Computes factors from the batches of a table whose columns start with `inputs`.
class FactorReader {
 public:
  // Fails if a column of `table` cannot stand for its input.
  FactorReader(std::span<const Input> inputs, const Table& table, std::string_view source);

  Kind kind(const Factor& factor) const;

  Column read(const Factor& factor, const Batch& batch) const;

 private:
  std::span<const Input> inputs_;
  std::unordered_map<std::string_view, size_t> position_of_;
};

// The values as reals, with times in seconds from 1970.
std::vector<double> reals_of(const Column& column);

// The column itself, unless it holds times: then their seconds.
Column numbers_of(const Column& column);

}  // namespace hedgerow
