#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/terminal.h"
#include "hedgerow/boost/parameters.h"
#include "hedgerow/formula/encoder.h"
#include "hedgerow/io/read_options.h"
#include "hedgerow/store/store.h"

namespace hedgerow::cli {

struct Arguments {
  std::string data;
  std::string model;
  std::string formula;
  std::string output = "-";
  std::vector<std::string> keep;
  bool json = false;
  Parameters parameters;
  ReadOptions read_options;
  EncoderOptions encoder_options;
  PrepareOptions prepare_options;
  std::string store_action;
  double older_than_days = 0;
  int64_t folds = 5;
  bool raw = false;
  std::string report;
  std::string contributions;
  std::optional<std::string> dependence;
  std::optional<int64_t> tree;
  std::string format;
  std::string label = "label";
};

void run_train(const Arguments& arguments, Terminal& terminal);
void run_cross_validate(const Arguments& arguments, Terminal& terminal);
void run_evaluate(const Arguments& arguments, Terminal& terminal);
void run_predict(const Arguments& arguments, Terminal& terminal);
void run_explain(const Arguments& arguments, Terminal& terminal);
void run_export(const Arguments& arguments, Terminal& terminal);
void run_import(const Arguments& arguments, Terminal& terminal);
void run_convert(const Arguments& arguments, Terminal& terminal);
void run_prepare(const Arguments& arguments, Terminal& terminal);
void run_store(const Arguments& arguments, Terminal& terminal);
void run_inspect(const Arguments& arguments, Terminal& terminal);

}  // namespace hedgerow::cli
