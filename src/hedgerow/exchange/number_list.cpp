#include "hedgerow/exchange/number_list.h"

#include <fast_float/fast_float.h>

#include <algorithm>

#include "hedgerow/core/error.h"
#include "hedgerow/core/text.h"

namespace hedgerow::exchange {

std::vector<std::string_view> words_of(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> words;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find_first_of(separators, start), text.size());
    if (end > start) words.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return words;
}

std::vector<double> numbers_in(std::string_view text, std::string_view what) {
  std::vector<double> numbers;
  for (const std::string_view word : words_of(text, " ,:[]()")) {
    const char* first = &word.front();
    const char* end = first + word.size();
    if (fast_float::from_chars(first, end, numbers.emplace_back()).ptr != end)
      fail(ErrorKind::data, "{} has {}, which is not a number", what, quote(word));
  }
  return numbers;
}

double number_in(std::string_view text, std::string_view what) {
  const std::vector<double> numbers = numbers_in(text, what);
  if (numbers.size() != 1) fail(ErrorKind::data, "{} is {}, not one number", what, quote(text));
  return numbers[0];
}

}  // namespace hedgerow::exchange
