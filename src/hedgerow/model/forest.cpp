#include "hedgerow/model/forest.h"

#include <algorithm>

namespace hedgerow {

Forest::Forest(std::span<const Tree> trees, std::span<const Feature> features,
               const BitLayout& layout) {
  size_t longest_range = 1;
  for (const Feature& feature : features)
    longest_range = std::max(longest_range, feature.categorical ? 0 : size_t{feature.bins()});
  bits_.assign((longest_range + 63) / 64, ~uint64_t{0});
  const uint64_t end_of_ones = 64 * bits_.size();
  bits_.push_back(0);

  for (const Tree& tree : trees) {
    roots_.push_back(steps_.size());
    for (const Node& node : tree.nodes) {
      values_.push_back(node.value);
      kernels::Step& step = steps_.emplace_back();
      if (node.is_leaf()) continue;
      const BitField field = layout.fields[node.feature];
      step = {field.word,
              field.shift,
              static_cast<uint32_t>(field.mask()),
              node.first,
              node.count,
              node.left + 1,
              end_of_ones - node.count};
      if (!features[node.feature].categorical) continue;
      const auto set = tree.set_of(node);
      step.first = set.front();
      step.limit = set.back() - set.front() + 1;
      if (step.limit == set.size() && step.limit <= end_of_ones) continue;
      step.offset = 64 * bits_.size();
      bits_.resize(bits_.size() + step.limit / 64 + 1);
      for (const uint32_t bin : set) {
        const uint64_t bit = step.offset + bin - step.first;
        bits_[bit / 64] |= uint64_t{1} << bit % 64;
      }
    }
  }
}

void Forest::add_scores(PackedView rows, std::span<double> scores) const {
  for (const size_t root : roots_) {
    for (size_t first = 0; first < scores.size(); first += kernels::most_descending) {
      const auto run =
          scores.subspan(first, std::min(kernels::most_descending, scores.size() - first));
      kernels::descend({&steps_[root], &values_[root], bits_.data()}, rows.from(first), run);
    }
  }
}

}  // namespace hedgerow
