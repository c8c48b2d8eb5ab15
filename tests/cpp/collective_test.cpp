#include <thread>

#include "hedgerow/collective/in_process.h"
#include "support.h"

namespace hedgerow::test {
namespace {

using testing::Each;
using testing::HasSubstr;

// Runs job(collective) on every rank, and returns each one's error.
template <class Job>
std::vector<std::string> on_ranks(size_t size, Job job) {
  InProcessGroup group(size);
  std::vector<std::string> errors(size);
  std::vector<std::jthread> ranks;
  for (size_t rank = 0; rank < size; ++rank) {
    ranks.emplace_back([&, rank] { errors[rank] = error_of([&] { job(group[rank]); }); });
  }
  ranks.clear();
  return errors;
}

// Zeros, both signs, every width, and values whose sums wrap around.
std::vector<int64_t> values_of_rank(size_t rank, size_t count) {
  std::mt19937_64 random(rank);
  std::vector<int64_t> values(count);
  for (size_t i = 0; i < count; ++i)
    values[i] = random() % 3 == 0 ? static_cast<int64_t>(random()) >> (i / 100 % 64) : 0;
  return values;
}

std::vector<int64_t> expected_of(size_t ranks, size_t count, Collective::Operation operation) {
  std::vector<int64_t> result = values_of_rank(0, count);
  for (size_t rank = 1; rank < ranks; ++rank) {
    std::ranges::transform(
        result, values_of_rank(rank, count), result.begin(), [&](int64_t a, int64_t b) {
          return operation == Collective::Operation::max
                     ? std::max(a, b)
                     : static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
        });
  }
  return result;
}

TEST(Collective, ReducesPartsOfAnySize) {
  for (const auto operation : {Collective::Operation::sum, Collective::Operation::max}) {
    for (const size_t count : {0, 1, 64, 65, 100'003}) {
      const auto errors = on_ranks(5, [&](Collective& collective) {
        std::vector<int64_t> values = values_of_rank(collective.rank(), count);
        const std::span all(values);
        collective.reduce(std::array{all.first(count / 3), all.subspan(count / 3)}, operation);
        EXPECT_TRUE(values == expected_of(5, count, operation)) << count;
      });
      EXPECT_THAT(errors, Each("no error"));
    }
  }
}

TEST(Collective, SumsAtOwners) {
  const std::vector<int64_t> sums = expected_of(3, 300, Collective::Operation::sum);
  const auto errors = on_ranks(3, [&](Collective& collective) {
    std::vector<int64_t> values = values_of_rank(collective.rank(), 300);
    const std::span all(values);
    const std::vector<std::vector<std::span<int64_t>>> shares = {
        {all.first(70), all.last(30)}, {}, {all.subspan(70, 200)}};
    collective.sum_at_owners(shares);
    for (const auto part : shares[collective.rank()]) {
      EXPECT_TRUE(std::equal(part.begin(), part.end(), sums.begin() + (part.data() - all.data())));
    }
  });
  EXPECT_THAT(errors, Each("no error"));
}

TEST(Collective, NoticesRanksThatDisagree) {
  const auto errors = on_ranks(2, [&](Collective& collective) {
    std::vector<int64_t> values(3 + collective.rank());
    collective.sum(values);
  });
  EXPECT_THAT(errors, Each(HasSubstr("not given the same job")));
}

}  // namespace
}  // namespace hedgerow::test
