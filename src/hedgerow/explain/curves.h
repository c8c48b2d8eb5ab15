// How predictions compare with outcomes, as points to plot.
#pragma once

#include <vector>

namespace hedgerow {

struct Point {
  double x = 0;
  double y = 0;
};

// `pairs` have a prediction as x and an outcome as y, and are sorted by x.

// False against true positive rates, for outcomes of 0 and 1. Empty unless both occur.
std::vector<Point> roc_curve(const std::vector<Point>& pairs);

// The mean prediction and the mean outcome, in groups of about equal size.
std::vector<Point> calibration_curve(const std::vector<Point>& pairs);

}  // namespace hedgerow
