// Charts as inline SVG that needs no style sheet, and takes the colour of the text around it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hedgerow/explain/curves.h"

namespace hedgerow {

std::string shortened(std::string_view text, size_t characters);

// Users' text, safe between tags and in a quoted attribute.
std::string escape_html(std::string_view text);

struct LineChart {
  std::string x_title;
  std::string y_title;
  std::vector<std::vector<Point>> series;
  bool has_dots = false;
  bool has_diagonal = false;   // the line y = x
  bool x_is_time = false;      // in seconds from 1970
  std::optional<double> mark;  // an x at which to draw a line

  std::string svg() const;
};

// A row for each label, with a bar from zero or, for each series, a dot.
struct RowChart {
  std::string x_title;
  std::vector<std::string> labels;
  std::vector<std::vector<double>> series;
  bool has_bars = false;  // it is then half as wide again, for long names

  std::string svg() const;
};

// Names the colours of the series.
std::string legend_html(std::span<const std::string> names);

inline constexpr size_t most_series = 8;

}  // namespace hedgerow
