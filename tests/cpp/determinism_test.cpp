#include <algorithm>
#include <thread>

#include "hedgerow/collective/in_process.h"
#include "hedgerow/core/simd.h"
#include "hedgerow/hedgerow.h"
#include "sample.h"
#include "support.h"

namespace hedgerow::test {
namespace {

using Sample = std::vector<SampleRow>;

struct GroupRun {
  std::vector<std::string> outcomes;  // by rank: the model's bytes, or the error
  uint64_t rounds = 0;
};

// The middle rank of three gets no rows.
GroupRun train_on_three_ranks(std::span<const SampleRow> rows, const std::string& formula,
                              const Parameters& parameters) {
  const std::span<const SampleRow> parts[] = {
      rows.first(rows.size() / 5), {}, rows.subspan(rows.size() / 5)};
  InProcessGroup group(3);
  GroupRun run{std::vector<std::string>(3)};
  std::vector<std::jthread> ranks;
  for (size_t rank = 0; rank < 3; ++rank) {
    ranks.emplace_back([&, rank] {
      try {
        run.outcomes[rank] = model_to_bytes(
            train(dataset_of(parts[rank]), formula, parameters, {.collective = &group[rank]}));
      } catch (const Error& error) {
        run.outcomes[rank] = error.what();
      }
    });
  }
  ranks.clear();
  run.rounds = group.rounds();
  return run;
}

void expect_one_model(Sample rows, const std::string& formula, Parameters parameters) {
  const auto fit = [&] { return model_to_bytes(train(dataset_of(rows), formula, parameters)); };
  parameters.threads = 1;
  const std::string expected = fit();
  parameters.threads = 7;
  for (const char* instruction_set : instruction_sets) {
    limit_simd(instruction_set);
    EXPECT_TRUE(fit() == expected) << "7 threads, " << instruction_set;
  }
  parameters.threads = 2;
  std::ranges::shuffle(rows, std::mt19937(5));
  EXPECT_TRUE(fit() == expected) << "shuffled";
  std::ranges::sort(rows, {}, &SampleRow::amount);
  EXPECT_TRUE(fit() == expected) << "sorted by label";
  for (const std::string& outcome : train_on_three_ranks(rows, formula, parameters).outcomes) {
    EXPECT_TRUE(outcome == expected) << "three ranks: " << outcome.substr(0, 100);
  }
}

TEST(OneModel, DepthLimited) {
  expect_one_model(make_sample(80'000, 1), std::string("event") + sample_terms,
                   {.trees = 8, .max_depth = 9, .categorical_splits = "one_hot"});
}

TEST(OneModel, BestFirstWithWeightsAndOutliers) {
  expect_one_model(make_sample(30'000, 2), std::string("wild") + sample_terms,
                   {.trees = 15, .learning_rate = 0.6, .max_leaves = 100, .weight = "weight"});
}

TEST(OneModel, EarlyStoppingOnAFraction) {
  for (const char* metric : {"auc", "log_loss"}) {
    expect_one_model(make_sample(6'000, 3), std::string("event") + sample_terms,
                     {.trees = 100,
                      .learning_rate = 0.5,
                      .weight = "weight",
                      .valid = "0.2",
                      .early_stopping = 3,
                      .metric = metric});
  }
}

TEST(OneModel, AFractionOfRowsThatAreAllTwins) {
  expect_one_model(make_sample(5'000, 4), "event ~ few", {.trees = 5, .valid = "0.1"});
}

TEST(OneModel, InteractionsAndOffsets) {
  expect_one_model(make_sample(5'000, 5),
                   "event ~ few * factor(small) + smooth:small + log(spiky) + offset(log(weight))",
                   {.trees = 5});
}

TEST(OneModel, EveryObjective) {
  const Sample rows = make_sample(9'000, 8);
  for (const char* objective :
       {"absolute_error", "huber", "quantile", "poisson", "gamma", "tweedie"}) {
    SCOPED_TRACE(objective);
    expect_one_model(rows, "weight ~ smooth + many + amount",
                     {.objective = objective, .trees = 4, .weight = "weight", .valid = "0.2"});
  }
  expect_one_model(rows, "few ~ smooth + many + amount",
                   {.trees = 4, .class_weight = {"balanced"}, .valid = "0.2"});
}

TEST(OneModel, WithEverythingChosen) {
  expect_one_model(make_sample(700, 12), "event ~ smooth + few + many + crowd", {});
}

TEST(OneModel, ConstraintsAndSampledColumns) {
  expect_one_model(make_sample(9'000, 9), std::string("event") + sample_terms,
                   {.trees = 6,
                    .column_sample = 0.6,
                    .node_column_sample = 0.8,
                    .monotone = {"smooth=1"},
                    .interactions = {"smooth + many", "many + few"}});
}

TEST(OneModel, SampledRowsInOneOrder) {
  const Sample rows = make_sample(9'000, 10);
  const std::string formula = std::string("event") + sample_terms;
  for (const char* sample_by : {"uniform", "gradient"}) {
    const Parameters parameters{.trees = 5, .row_sample = 0.4, .sample_by = sample_by};
    const std::string expected = model_to_bytes(train(dataset_of(rows), formula, parameters));
    for (const std::string& outcome : train_on_three_ranks(rows, formula, parameters).outcomes)
      EXPECT_TRUE(outcome == expected) << sample_by;
  }
}

TEST(Ranks, AGroupMayNotBeDivided) {
  for (const std::string& outcome :
       train_on_three_ranks(make_sample(1'000, 11), "event ~ smooth", {.group = "few"}).outcomes)
    EXPECT_THAT(outcome, testing::HasSubstr("partition the rows by 'few'"));
}

TEST(Ranks, RoundsGrowWithDepthNotLeaves) {
  const Sample rows = make_sample(40'000, 6);
  const std::string formula = std::string("amount") + sample_terms;
  const auto rounds_per_tree = [&](Parameters parameters) {
    parameters.trees = 0;
    const uint64_t setup = train_on_three_ranks(rows, formula, parameters).rounds;
    parameters.trees = 10;
    const GroupRun run = train_on_three_ranks(rows, formula, parameters);
    EXPECT_GT(model_from_bytes(run.outcomes[0]).trees.back().nodes.size(), 500);
    return static_cast<double>(run.rounds - setup) / 10;
  };
  const double by_depth = rounds_per_tree({.max_depth = 10});
  const double by_leaves = rounds_per_tree({.max_leaves = 512});
  std::cout << "rounds per tree: " << by_depth << " at depth 10, " << by_leaves
            << " at 512 leaves\n";
  EXPECT_LE(by_depth, 2 * 10 + 4);
  EXPECT_LE(by_leaves, 80);
}

TEST(Ranks, OneRanksErrorReachesTheOthers) {
  Sample rows = make_sample(1'000, 7);
  rows[3].amount = NAN;
  for (const std::string& outcome : train_on_three_ranks(rows, "amount ~ smooth", {}).outcomes) {
    EXPECT_THAT(outcome, testing::HasSubstr("row 4: the label 'amount' is missing"));
  }
}

}  // namespace
}  // namespace hedgerow::test
