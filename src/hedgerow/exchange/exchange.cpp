#include "hedgerow/exchange/exchange.h"

#include <algorithm>

#include "hedgerow/core/error.h"
#include "hedgerow/core/output_file.h"
#include "hedgerow/core/text.h"
#include "hedgerow/exchange/lightgbm.h"
#include "hedgerow/exchange/onnx.h"
#include "hedgerow/exchange/xgboost.h"
#include "hedgerow/formula/json.h"
#include "hedgerow/model/model_file.h"

namespace hedgerow {
namespace {

exchange::PlainModel read_any(std::string_view bytes, const Context& context) {
  if (bytes.starts_with("tree\n") || bytes.starts_with("tree\r\n"))
    return exchange::read_lightgbm(bytes);
  const size_t first = bytes.find_first_not_of(" \t\r\n");
  if (first != std::string_view::npos && bytes[first] == '{')
    return exchange::read_xgboost(bytes.substr(first), context);
  fail(ErrorKind::data,
       "it is neither XGBoost's JSON or UBJSON nor LightGBM's text; write it with save_model");
}

}  // namespace

const std::vector<std::string>& export_formats() {
  static const std::vector<std::string> formats = {"xgboost", "lightgbm", "onnx"};
  return formats;
}

std::string export_bytes(const Model& model, std::string_view format, const Context& context) {
  if (std::ranges::count(export_formats(), format) == 0) {
    fail(ErrorKind::usage, "the format {} is not one of {}{}", quote(format),
         quote_list(export_formats()), suggestion(format, export_formats()));
  }
  try {
    if (format == "xgboost") return exchange::write_xgboost(model, context);
    if (format == "lightgbm") return exchange::write_lightgbm(model, context);
    return exchange::write_onnx(model);
  } catch (const Error& error) {
    fail(error.kind(), "cannot export to {}: {}", format, error.what());
  }
}

void export_model(const Model& model, std::string_view format, const std::string& path,
                  const Context& context) {
  write_file(path, export_bytes(model, format, context));
}

Model import_bytes(std::string_view bytes, std::string_view source, const std::string& label,
                   const Context& context) {
  try {
    Model model = exchange::from_plain(read_any(bytes, context));
    model.label.factor.column = label;
    // The file is trusted no more than one of our own, so it gets the same checks.
    return model_from_bytes(model_to_bytes(model), "that it describes");
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    fail(ErrorKind::data, "cannot import {}: it is truncated or malformed ({})", source,
         quote(what.substr(what.find(' ') + 1)));
  } catch (const Error& error) {
    fail(error.kind(), "cannot import {}: {}", source, error.what());
  }
}

Model import_model(const std::string& location, const std::string& label, const Context& context) {
  const Listing listing = list_files(location);
  if (listing.files.size() != 1)
    fail(ErrorKind::usage, "{} names {}", quote(listing.name),
         count_of(listing.files.size(), "file"));
  const File& file = listing.files[0];
  return import_bytes(file.peek(0, file.size()), quote(file.name()), label, context);
}

}  // namespace hedgerow
