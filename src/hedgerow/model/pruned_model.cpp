#include "hedgerow/model/pruned_model.h"

#include <algorithm>
#include <numeric>
#include <string_view>
#include <unordered_set>
#include <utility>

namespace hedgerow {
namespace {

// For each feature that is split, a 1 for each bin that is in a set, or at which a range starts or
// ends. The bin after the last is listed too.
std::vector<std::vector<uint32_t>> mark_bins(const Model& model) {
  std::vector<std::vector<uint32_t>> marks(model.features.size());
  for (const Tree& tree : model.trees) {
    for (const Node& node : tree.nodes) {
      if (node.is_leaf()) continue;
      const Feature& feature = model.features[node.feature];
      std::vector<uint32_t>& marked = marks[node.feature];
      marked.resize(feature.bins() + 1);
      if (feature.categorical) {
        for (const uint32_t bin : tree.set_of(node)) marked[bin] = 1;
      } else {
        marked[node.first] = marked[node.first + node.count] = 1;
      }
    }
  }
  return marks;
}

// These two turn marks into the new number of each bin, and end them with the count of new bins.

// The bins that are in no set become bin 0.
void merge_levels(std::vector<uint32_t>& marks) {
  marks.back() = 1;
  uint32_t count = 0;
  for (uint32_t& mark : marks) mark = mark != 0 ? ++count : 0;
}

void merge_ranges(Feature& feature, std::vector<uint32_t>& marks) {
  marks[missing_bin] = 0;
  marks[missing_bin + 1] = marks.back() = 1;
  std::vector<int64_t> edges;
  for (size_t edge = 0; edge < feature.edges.size(); ++edge) {
    if (marks[edge + 2] != 0) edges.push_back(feature.edges[edge]);
  }
  feature.edges = std::move(edges);
  std::inclusive_scan(marks.begin(), marks.end(), marks.begin());
  for (uint8_t& bin : feature.statistic.bins) bin = marks[bin];
  if (feature.is_statistic()) feature.statistic.bin_count = marks.back();
}

void renumber(Tree& tree, std::span<const Feature> features, std::span<const uint32_t> new_features,
              std::span<const std::vector<uint32_t>> new_bins) {
  std::vector<uint32_t> sets;
  for (Node& node : tree.nodes) {
    if (node.is_leaf()) continue;
    const std::vector<uint32_t>& new_bin = new_bins[node.feature];
    if (features[node.feature].categorical) {
      for (const uint32_t bin : tree.set_of(node)) sets.push_back(new_bin[bin]);
      node.first = sets.size() - node.count;
    } else {
      node.count = new_bin[node.first + node.count] - new_bin[node.first];
      node.first = new_bin[node.first];
    }
    node.feature = new_features[node.feature];
  }
  tree.sets = std::move(sets);
}

std::unordered_set<std::string_view> columns_read(const Model& model) {
  std::unordered_set<std::string_view> columns;
  for (const Factor& factor : model.offsets) columns.insert(factor.column);
  for (const Feature& feature : model.plain_features()) {
    for (const Factor& factor : feature.term) columns.insert(factor.column);
  }
  return columns;
}

}  // namespace

PrunedModel::PrunedModel(const Model& whole) : model(whole) {
  std::vector<std::vector<uint32_t>> marks = mark_bins(whole);
  std::vector<bool> is_source(marks.size());
  for (size_t f = 0; f < marks.size(); ++f) {
    if (marks[f].empty()) continue;
    for (const uint32_t source : whole.features[f].statistic.sources) is_source[source] = true;
  }

  std::vector<Feature> features = std::exchange(model.features, {});
  std::vector<uint32_t> new_features(features.size());
  for (size_t f = 0; f < features.size(); ++f) {
    if (marks[f].empty() && !is_source[f]) continue;
    new_features[f] = model.features.size();
    Feature& feature = model.features.emplace_back(std::move(features[f]));
    for (uint32_t& source : feature.statistic.sources) source = new_features[source];
    if (!feature.categorical) {
      merge_ranges(feature, marks[f]);
    } else if (!marks[f].empty()) {
      merge_levels(marks[f]);
    }
    bins.push_back(marks[f].empty() ? 0 : marks[f].back());
    category_bins.push_back(feature.categorical ? marks[f] : std::vector<uint32_t>());
  }
  for (Tree& tree : model.trees) renumber(tree, whole.features, new_features, marks);

  const auto columns = columns_read(model);
  model.inputs.clear();
  for (size_t position = 0; position < whole.inputs.size(); ++position) {
    if (!columns.contains(whole.inputs[position].name)) continue;
    model.inputs.push_back(whole.inputs[position]);
    input_positions.push_back(position);
  }
}

}  // namespace hedgerow
