#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "hedgerow/boost/bins/binning.h"
#include "support.h"

namespace hedgerow::test {
namespace {

// The number of values in each bin but the one for missing values.
std::vector<int64_t> bin_counts(const Column& column, int64_t max_bins) {
  Feature feature;
  Context context(2);
  fit_bins({&feature, 1}, {{}, {{column.rows, {column}}}}, {.max_bins = max_bins}, context, solo());
  std::vector<int64_t> keys(column.rows);
  read_keys(column, feature.domain, 0, keys);
  std::vector<int64_t> counts(feature.edges.size() + 1);
  for (const int64_t key : keys)
    ++counts[std::ranges::lower_bound(feature.edges, key) - feature.edges.begin()];
  return counts;
}

Column drawn(size_t rows, const std::function<double(double uniform)>& shape) {
  std::mt19937_64 random(rows);
  std::vector<double> values(rows);
  for (double& value : values) value = shape(std::uniform_real_distribution()(random));
  return Column::from_reals(values);
}

TEST(Binning, BinsAreNearlyEqualWhateverTheDistribution) {
  const std::function<double(double)> shapes[] = {
      [](double u) { return u; },
      [](double u) { return std::tan(std::numbers::pi * (u - 0.5)); },
      [](double u) { return std::exp(1000 * (u - 0.5)); },
      [](double u) { return u < 1e-4 ? -1e300 * u : 1.7e9 + u; },
      [](double u) { return std::floor(u * 1e15); },
  };
  for (const auto& shape : shapes) {
    const std::vector<int64_t> counts = bin_counts(drawn(102'000, shape), 255);
    EXPECT_EQ(counts.size(), 255);
    EXPECT_THAT(counts, testing::Each(testing::AllOf(testing::Gt(300), testing::Lt(500))));
  }
}

TEST(Binning, AHeavyValueTakesOneBinAndLeavesTheRestToTheOthers) {
  const std::vector<int64_t> counts = bin_counts(
      drawn(100'000, [](double u) { return std::abs(u - 0.5) < 0.45 ? 0 : u - 0.5; }), 101);
  EXPECT_EQ(counts.size(), 101);
  EXPECT_EQ(std::ranges::count_if(counts, [](int64_t count) { return count > 150; }), 1);
}

TEST(Binning, FewDistinctValuesAreAllToldApart) {
  const double next = std::nextafter(1.5, 2.0);
  const std::vector<double> reals = {-HUGE_VAL, -1e300, -0.0, 0.0, 5e-324, 1.5, next, HUGE_VAL};
  EXPECT_THAT(bin_counts(Column::from_reals(reals), 7), testing::ElementsAre(1, 1, 2, 1, 1, 1, 1));
  const std::vector<int64_t> integers = {-INT64_MAX, 0, INT64_MAX - 2, INT64_MAX - 1, INT64_MAX};
  EXPECT_THAT(bin_counts(Column::from_integers(integers), 5), testing::ElementsAre(1, 1, 1, 1, 1));
}

TEST(Binning, NeverExceedsMaxBinsOrLeavesOneEmpty) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<int64_t> values;
    for (uint64_t distinct = 1 + random() % 40; distinct > 0; --distinct) {
      values.insert(values.end(), random() % 3 == 0 ? 200 : 1 + random() % 9,
                    static_cast<int64_t>(random() % 1000));
    }
    const auto max_bins = static_cast<int64_t>(2 + random() % 20);
    const std::vector<int64_t> counts = bin_counts(Column::from_integers(values), max_bins);
    EXPECT_LE(counts.size(), max_bins);
    EXPECT_THAT(counts, testing::Each(testing::Gt(0)));
  }
}

}  // namespace
}  // namespace hedgerow::test
