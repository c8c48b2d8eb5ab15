#include "hedgerow/exchange/xgboost_document.h"

#include <string>

namespace hedgerow::exchange {
namespace {

// UBJSON is parsed by recursion, and a few bytes of it can declare billions of items. This pass
// stops at either before anything is built.
class UbjsonGuard : public Json::json_sax_t {
 public:
  explicit UbjsonGuard(size_t bytes) : items_left_(bytes) {}

  bool start_array(size_t items) override { return start_object(items); }
  bool start_object(size_t items) override {
    const size_t declared = items == SIZE_MAX ? 0 : items;
    if (declared > items_left_) return false;
    items_left_ -= declared;
    return ++depth_ <= deepest;
  }
  bool end_array() override { return end_object(); }
  bool end_object() override { return depth_-- > 0; }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(int64_t /*value*/) override { return true; }
  bool number_unsigned(uint64_t /*value*/) override { return true; }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return true; }
  bool string(std::string& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool key(std::string& /*value*/) override { return true; }
  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    return false;
  }

 private:
  static constexpr size_t deepest = 32;

  size_t items_left_;
  size_t depth_ = 0;
};

std::string as_standard_json(std::string_view text) {
  std::string result;
  bool in_string = false;
  while (!text.empty()) {
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (in_string || !text.starts_with(word)) continue;
      result += "null";
      text.remove_prefix(word.size());
    }
    if (text.starts_with('"')) in_string = !in_string;
    const std::string_view next = text.substr(0, text.starts_with('\\') ? 2 : 1);
    result += next;
    text.remove_prefix(next.size());
  }
  return result;
}

}  // namespace

Json parse_xgboost_document(std::string_view bytes) {
  const bool is_binary = bytes.find_first_of("iUIlL") == 1;  // the type of the first key's length
  if (!is_binary) return Json::parse(as_standard_json(bytes));
  UbjsonGuard guard(bytes.size());
  if (!Json::sax_parse(bytes, &guard, Json::input_format_t::ubjson))
    fail(ErrorKind::data, "it is truncated or malformed");
  return Json::from_ubjson(bytes);
}

}  // namespace hedgerow::exchange
