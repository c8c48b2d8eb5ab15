#include "hedgerow/io/csv/times.h"

#include <chrono>
#include <string>
#include <utility>

#include "hedgerow/core/text.h"

namespace hedgerow::csv {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_letter(char letter) { return (letter | 0x20) >= 'a' && (letter | 0x20) <= 'z'; }

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  bool done() const { return text_.empty(); }

  // Takes one of `letters`, and returns it or zero.
  char take(std::string_view letters) {
    if (done() || letters.find(text_[0]) == std::string_view::npos) return 0;
    const char letter = text_[0];
    text_.remove_prefix(1);
    return letter;
  }

  // Takes up to `most` digits, and returns how many.
  int take_number(int& value, int most) {
    int digits = 0;
    for (value = 0; digits < most && !done() && is_digit(text_[0]); ++digits) {
      value = value * 10 + (text_[0] - '0');
      text_.remove_prefix(1);
    }
    return digits;
  }

  // Takes a run of letters, and returns it in lower case.
  std::string take_word() {
    size_t size = 0;
    while (size < text_.size() && is_letter(text_[size])) ++size;
    return lower_case(std::exchange(text_, text_.substr(size)).substr(0, size));
  }

 private:
  std::string_view text_;
};

// One of the three parts of a date. A month's name has no digits.
struct Part {
  int value = 0;
  int digits = 0;
};

bool take_part(Scanner& in, Part& part) {
  constexpr std::string_view months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
  part.digits = in.take_number(part.value, 4);
  if (part.digits > 0) return true;
  const std::string word = in.take_word();
  for (int month = 0; month < 12 && word.size() >= 3; ++month) {
    if (months[month].starts_with(word)) part.value = month + 1;
  }
  return part.value > 0;
}

std::optional<int64_t> take_date(Scanner& in, bool day_first) {
  Part first;
  Part second;
  Part third;
  if (!take_part(in, first)) return std::nullopt;
  const char separator = in.take("-/. ");
  if (separator == 0 || !take_part(in, second)) return std::nullopt;
  const bool named = first.digits == 0 || second.digits == 0;
  if (named) in.take(",");
  if (in.take({&separator, 1}) == 0 || !take_part(in, third)) return std::nullopt;
  if (separator == ' ' && !named) return std::nullopt;

  Part year = third;
  Part month = first;
  Part day = second;
  if (first.digits == 4) {
    year = first;
    month = second;
    day = third;
  } else if (second.digits == 0 || (!named && (day_first || separator == '.'))) {
    std::swap(month, day);
  }
  if (year.digits == 2) {
    // Version numbers and codes, such as 1.2.10 and 1-2-10, are not dates.
    if (!named && separator != '/' && (day.digits < 2 || month.digits < 2)) return std::nullopt;
    year.value += year.value < 69 ? 2000 : 1900;  // as POSIX has it
  } else if (year.digits != 4) {
    return std::nullopt;
  }
  if (day.digits == 0 || day.digits > 2 || month.digits > 2) return std::nullopt;
  const auto date = std::chrono::year(year.value) / month.value / day.value;
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count();
}

bool take_zone(Scanner& in, Time& time) {
  const char sign = in.take("+-");
  int hours = 0;
  int minutes = 0;
  if (sign == 0) return true;
  if (in.take_number(hours, 2) != 2 || hours > 23) return false;
  in.take(":");
  if (in.take_number(minutes, 2) == 1 || minutes > 59) return false;
  time.seconds -= (sign == '+' ? int64_t{60} : -60) * (hours * 60 + minutes);
  return true;
}

bool take_clock(Scanner& in, Time& time) {
  int hour = 0;
  int minute = 0;
  int second = 0;
  if (in.take_number(hour, 2) == 0 || in.take(":") == 0 || in.take_number(minute, 2) != 2)
    return false;
  if (in.take(":") != 0 && in.take_number(second, 2) != 2) return false;
  if (in.take(".,") != 0) {
    for (int digits = in.take_number(time.nanos, 9); digits < 9; ++digits) time.nanos *= 10;
  }
  in.take(" ");
  const std::string word = in.take_word();
  if (word == "am" || word == "pm") {
    if (hour > 12) return false;
    hour = hour % 12 + (word == "pm" ? 12 : 0);
    in.take(" ");
  } else if (!word.empty() && word != "z" && word != "utc" && word != "gmt") {
    return false;
  }
  time.seconds += (hour * 60 + minute) * 60 + second;
  time.has_clock = true;
  return hour < 24 && minute < 60 && second < 61 && take_zone(in, time);
}

}  // namespace

std::optional<Time> parse_time(std::string_view text, bool day_first) {
  if (text.size() < 6 || text.size() > 48) return std::nullopt;
  Scanner in(text);
  const auto days = take_date(in, day_first);
  if (!days) return std::nullopt;
  Time time{*days * 86'400};
  if (in.done()) return time;
  in.take(",");
  if (in.take("T ") == 0 || !take_clock(in, time) || !in.done()) return std::nullopt;
  return time;
}

}  // namespace hedgerow::csv
