// A formula fitted to data, which turns rows into a numeric matrix as Spark's RFormula does.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hedgerow/core/option.h"
#include "hedgerow/data/levels.h"
#include "hedgerow/formula/inputs.h"
#include "hedgerow/formula/moments.h"
#include "hedgerow/formula/parser.h"

namespace hedgerow {

// The name of the last level, where invalid values are kept.
inline constexpr const char* unknown_level = "__unknown";

struct EncoderOptions {
  std::string order = "frequency_desc";
  std::string invalid = "error";
  std::optional<bool> index_label;

  std::vector<Option> options();
};

struct Encoder {
  std::string invalid;
  std::vector<Input> inputs;
  std::vector<Term> terms;
  bool intercept = true;
  std::map<Factor, std::vector<std::string>> levels;  // of each category among the terms
  std::map<Factor, Scaling> scalings;                 // of each number

  struct Label {
    Factor factor;
    Kind kind = Kind::number;
    std::optional<std::vector<std::string>> levels;  // if it is indexed
  };
  std::optional<Label> label;

  // Where a term's columns are. In an interaction, the last factor varies fastest.
  struct Block {
    size_t first = 0;
    size_t width = 0;
  };

  // By term. Fails if the matrix would be wider than `most_columns`.
  std::vector<Block> blocks() const;
  size_t width() const;

  // With the level for unknown values, where those are kept.
  size_t level_count(const Factor& factor) const {
    return levels.at(factor).size() + (invalid == "keep" ? 1 : 0);
  }

  std::vector<std::string> feature_names() const;
};

// Learns an encoder from a table that may come in pieces.
class EncoderFitter {
 public:
  EncoderFitter(const Dataset& data, std::string_view formula, EncoderOptions options);

  // The inputs, and then any label's column.
  Request request() const { return request_; }

  void add(const Table& piece, Context& context);
  Encoder finish() const;

 private:
  std::string source_;
  EncoderOptions options_;
  Encoder encoder_;
  std::vector<ColumnRequest> request_;
  std::vector<Factor> factors_;      // each once
  std::vector<Moments> moments_;     // for each of them
  std::vector<LevelCounts> counts_;  // for each of them, and then for the label
};

// Streams through `data` once.
Encoder fit_encoder(const Dataset& data, std::string_view formula, const EncoderOptions& options,
                    Context& context);

}  // namespace hedgerow
