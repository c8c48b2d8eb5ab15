#include "hedgerow/io/csv/numbers.h"

#include <charconv>
#include <initializer_list>
#include <string>

namespace hedgerow::csv {
namespace {

using Words = std::initializer_list<std::string_view>;

const Words spaces = {" ", "\t", "\u00a0", "\u202f", "\u2009"};
const Words minus_signs = {"-", "\u2212"};
const Words currencies = {"$", "€", "£", "¥", "₹"};
const Words apostrophes = {"'", "\u2019"};

bool take_prefix(std::string_view& text, Words words) {
  for (const std::string_view word : words) {
    if (!text.starts_with(word)) continue;
    text.remove_prefix(word.size());
    return true;
  }
  return false;
}

bool take_suffix(std::string_view& text, Words words) {
  for (const std::string_view word : words) {
    if (!text.ends_with(word)) continue;
    text.remove_suffix(word.size());
    return true;
  }
  return false;
}

size_t take_digits(std::string_view& text, std::string& out) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  out += digits;
  text.remove_prefix(digits.size());
  return digits.size();
}

// Takes the digits before the decimal mark. Groups must be of three, or Indian (12,34,567).
bool take_whole_part(std::string_view& text, char decimal, std::string& out) {
  const bool may_group = !text.starts_with('0');
  const size_t lead = take_digits(text, out);
  size_t group = 3;
  while (take_prefix(text, {decimal == '.' ? "," : "."}) || take_prefix(text, spaces) ||
         take_prefix(text, apostrophes)) {
    if (!may_group || lead == 0 || lead > 3 || (group != 3 && (group != 2 || decimal != '.'))) {
      return false;
    }
    group = take_digits(text, out);
  }
  return group == 3;
}

}  // namespace

std::string_view trim(std::string_view text) {
  const auto is_visible = [](char byte) { return byte > ' ' && byte <= '~'; };
  if (!text.empty() && is_visible(text.front()) && is_visible(text.back())) return text;
  while (take_prefix(text, spaces) || take_suffix(text, spaces)) continue;
  return text;
}

std::optional<Number> parse_number(std::string_view text, char decimal) {
  // Most text fails at once: of the letters, only those of "inf" can start a number.
  const char letter = text.empty() ? '\0' : static_cast<char>(text[0] | 0x20);
  if (letter >= 'a' && letter <= 'z' && letter != 'i') return std::nullopt;
  text = trim(text);
  bool negative = text.size() > 2 && text.front() == '(' && text.back() == ')';
  if (negative) text = text.substr(1, text.size() - 2);
  const auto take_sign = [&] {
    if (!negative && !take_prefix(text, {"+"})) negative = take_prefix(text, minus_signs);
  };
  take_sign();
  if (take_prefix(text, currencies) || take_suffix(text, currencies)) {
    text = trim(text);
    take_sign();
  }
  const bool percent = take_suffix(text, {"%"});
  if (percent) text = trim(text);

  std::string plain = negative ? "-" : "";
  if (text.starts_with('-') || !take_whole_part(text, decimal, plain)) return std::nullopt;
  if (take_prefix(text, {std::string_view(&decimal, 1)})) plain += '.';
  plain += text;
  if (percent) plain += "e-2";

  Number number;
  if (!parse_plain(plain, number.real)) return std::nullopt;
  int64_t integer = 0;
  const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), integer);
  if (error == std::errc() && end == plain.data() + plain.size()) number.integer = integer;
  return number;
}

}  // namespace hedgerow::csv
