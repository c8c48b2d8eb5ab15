#pragma once

#include <string_view>
#include <vector>

namespace hedgerow::exchange {

// The words of `text`, between any of `separators`.
std::vector<std::string_view> words_of(std::string_view text, std::string_view separators = " ");

// Numbers between spaces, commas, colons or brackets. The errors name `what`.
std::vector<double> numbers_in(std::string_view text, std::string_view what);
double number_in(std::string_view text, std::string_view what);

}  // namespace hedgerow::exchange
