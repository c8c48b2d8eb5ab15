#include "hedgerow/model/forest.h"

#include <algorithm>
#include <array>

namespace hedgerow {

Forest::Forest(std::span<const Tree> trees, std::span<const Feature> features,
               const BitLayout& layout) {
  size_t longest_range = 1;
  for (const Feature& feature : features)
    longest_range = std::max(longest_range, feature.edges.size() + 2);
  bits_.assign((longest_range + 63) / 64, ~uint64_t{0});
  const uint64_t end_of_ones = 64 * bits_.size();
  bits_.push_back(0);

  for (const Tree& tree : trees) {
    roots_.push_back(steps_.size());
    for (uint32_t index = 0; index < tree.nodes.size(); ++index) {
      const Node& node = tree.nodes[index];
      values_.push_back(node.value);
      Step& step = steps_.emplace_back(Step{.right = index, .offset = end_of_ones});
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

// Several rows go down together, so that each one's loads overlap the others'.
template <size_t Width>
void Forest::descend(size_t root, PackedView rows, double* scores) const {
  const Step* steps = &steps_[root];
  const uint64_t* bits = bits_.data();
  std::array<uint32_t, Width> at{};
  for (uint32_t moving = 1; moving != 0;) {
    moving = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < Width; ++i) {
      const Step& step = steps[at[i]];
      const auto bin = static_cast<uint32_t>(rows.word(step.word)[i] >> step.shift) & step.mask;
      const uint64_t bit = step.offset + std::min(bin - step.first, step.limit);
      at[i] = step.right - static_cast<uint32_t>(bits[bit / 64] >> bit % 64 & 1);
      moving |= steps[at[i]].limit;
    }
  }
  for (size_t i = 0; i < Width; ++i) scores[i] += values_[root + at[i]];
}

void Forest::add_scores(PackedView rows, std::span<double> scores) const {
  constexpr size_t width = 16;
  for (const size_t root : roots_) {
    size_t row = 0;
    for (; row + width <= scores.size(); row += width)
      descend<width>(root, rows.from(row), &scores[row]);
    for (; row < scores.size(); ++row) descend<1>(root, rows.from(row), &scores[row]);
  }
}

}  // namespace hedgerow
