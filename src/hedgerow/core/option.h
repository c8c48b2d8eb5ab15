// Named options, declared once and served to the command line, Python and the docs alike.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace hedgerow {

// Binds a name and its help to one member of an options struct.
struct Option {
  using Target =
      std::variant<int64_t*, double*, std::string*, std::vector<std::string>*,
                   std::optional<int64_t>*, std::optional<bool>*, std::optional<double>*>;

  std::string name;
  Target target;
  std::string help;
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::max();
  std::vector<std::string> choices;

  bool is_list() const { return std::holds_alternative<std::vector<std::string>*>(target); }
  std::string_view type_name() const;

  // The current value; empty when the option is unset.
  std::string text() const;
  std::vector<std::string> texts() const;

  // Parses and checks `values`, of which only a list takes more or fewer than one.
  void set(std::span<const std::string> values) const;
  void check() const;
};

// Fails with the nearest valid name if there is no such option.
const Option& find_option(std::span<const Option> options, std::string_view name);

}  // namespace hedgerow
