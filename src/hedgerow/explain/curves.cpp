#include "hedgerow/explain/curves.h"

#include <algorithm>

namespace hedgerow {

std::vector<Point> roc_curve(const std::vector<Point>& pairs) {
  constexpr double least_step = 0.004;
  const auto positives = static_cast<double>(std::ranges::count(pairs, 1.0, &Point::y));
  const double negatives = static_cast<double>(pairs.size()) - positives;
  if (positives == 0 || negatives == 0) return {};
  std::vector<Point> curve = {{0, 0}};
  Point counts;
  for (size_t i = pairs.size(); i-- > 1;) {
    ++(pairs[i].y == 1 ? counts.y : counts.x);
    const Point rates{counts.x / negatives, counts.y / positives};
    const double step = rates.x - curve.back().x + rates.y - curve.back().y;
    if (pairs[i - 1].x != pairs[i].x && step >= least_step) curve.push_back(rates);
  }
  curve.push_back({1, 1});
  return curve;
}

std::vector<Point> calibration_curve(const std::vector<Point>& pairs) {
  const size_t groups = std::clamp<size_t>(pairs.size() / 100, 2, 20);
  std::vector<Point> curve;
  Point sum;
  for (size_t first = 0, end = 1; end <= pairs.size(); ++end) {
    sum = {sum.x + pairs[end - 1].x, sum.y + pairs[end - 1].y};
    const bool is_full = end * groups >= (curve.size() + 1) * pairs.size() &&
                         (end - first) * 2 * groups >= pairs.size();
    // Equal predictions stay together, or the order of their outcomes would show.
    if (end < pairs.size() && (!is_full || pairs[end].x == pairs[end - 1].x)) continue;
    const auto rows = static_cast<double>(end - first);
    curve.push_back({sum.x / rows, sum.y / rows});
    sum = {};
    first = end;
  }
  return curve;
}

}  // namespace hedgerow
