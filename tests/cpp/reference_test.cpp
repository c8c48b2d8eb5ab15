#include "hedgerow/core/portable_math.h"
#include "hedgerow/core/simd.h"
#include "hedgerow/hedgerow.h"
#include "reference_trainer.h"
#include "sample.h"
#include "support.h"

namespace hedgerow::test {
namespace {

struct Case {
  std::string name;
  std::string label;
  size_t rows;
  Parameters parameters;
  bool needs_wide_units = false;
};

void PrintTo(const Case& tested, std::ostream* out) { *out << tested.name; }  // NOLINT(*-naming)

class Reference : public testing::TestWithParam<Case> {};

TEST_P(Reference, GrowsTheSameTreesAndScoresAlike) {
  Parameters parameters = GetParam().parameters;
  const Dataset data = dataset_of(make_sample(GetParam().rows, 1));
  // The reference has no statistics, which `auto` would add for the categories with thin levels.
  const std::string formula =
      GetParam().label + sample_terms +
      (parameters.categorical_splits == "auto" ? " - many - crowd + factor(small)" : "");
  const Model model = train(data, formula, parameters);
  const ReferenceFit expected =
      reference_fit(model, reference_rows(model, data, parameters.weight), parameters);
  ASSERT_GT(expected.trees.back().nodes.size(), 6);
  EXPECT_EQ(expected.wide_trees > 0, GetParam().needs_wide_units || !model.is_classifier());

  for (const char* instruction_set : instruction_sets) {
    limit_simd(instruction_set);
    for (parameters.threads = 1; parameters.threads < 4; parameters.threads += 2) {
      EXPECT_TRUE(train(data, formula, parameters).trees == expected.trees)
          << instruction_set << ", threads " << parameters.threads;
    }
  }

  const Dataset fresh = dataset_of(make_sample(1003, 2));
  std::vector<double> predictions;
  for (const ReferenceRow& row : reference_rows(model, fresh, "")) {
    const double score = reference_score(model, row);
    predictions.push_back(model.is_classifier() ? portable::sigmoid(score) : score);
  }
  Context context;
  EXPECT_EQ(Predictor(model).predict(fresh, context), predictions);
}

INSTANTIATE_TEST_SUITE_P(
    Training, Reference,
    testing::Values(
        Case{"depth_one_hot",
             "event",
             20'000,
             {.trees = 8, .max_depth = 7, .categorical_splits = "one_hot"}},
        Case{"leaves_sets",
             "event",
             20'000,
             {.trees = 12, .max_leaves = 90, .categorical_splits = "set"}},
        Case{"both_limits", "amount", 9'000, {.trees = 10, .max_depth = 5, .max_leaves = 20}},
        Case{"weights",
             "event",
             9'000,
             {.trees = 10, .categorical_splits = "set", .weight = "weight"}},
        Case{"regularised",
             "amount",
             9'000,
             {.trees = 10,
              .min_leaf_hessian = 90,
              .min_gain = 12,
              .l1 = 7,
              .l2 = 30,
              .max_bins = 15}},
        Case{"single_rows",
             "amount",
             300,
             {.trees = 10, .max_depth = 30, .min_leaf_rows = 1, .l2 = 0}},
        Case{"many_bins", "amount", 9'000, {.trees = 3, .max_bins = 2000, .weight = "weight"}},
        Case{"outliers", "wild", 9'000, {.trees = 14, .learning_rate = 0.7, .max_depth = 5}},
        Case{"saturated",
             "event",
             600,
             {.trees = 60, .learning_rate = 1, .max_depth = 6, .min_leaf_rows = 2, .l2 = 0.001}},
        Case{"rare_class", "rare", 20'000, {.trees = 10}, true},
        Case{"past_a_flush", "event", 150'000, {.trees = 2, .max_depth = 3}}));

}  // namespace
}  // namespace hedgerow::test
