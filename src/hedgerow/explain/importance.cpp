#include "hedgerow/explain/importance.h"

#include <algorithm>
#include <unordered_map>

#include "hedgerow/core/error.h"
#include "hedgerow/core/text.h"

namespace hedgerow {

std::vector<std::vector<size_t>> inputs_by_feature(const Model& model) {
  std::unordered_map<std::string_view, size_t> position_of;
  for (const Input& input : model.inputs) position_of.emplace(input.name, position_of.size());
  std::vector<std::vector<size_t>> by_feature;
  for (const Feature& feature : model.features) {
    std::vector<size_t>& inputs = by_feature.emplace_back();
    for (const Factor& factor : feature.term) {
      const size_t input = position_of.at(factor.column);
      if (std::ranges::count(inputs, input) == 0) inputs.push_back(input);
    }
  }
  return by_feature;
}

size_t find_input(const Model& model, const std::string& column) {
  std::vector<std::string> names;
  for (const Input& input : model.inputs) {
    if (input.name == column) return names.size();
    names.push_back(input.name);
  }
  fail(ErrorKind::usage, "the model reads no column {}{}", quote(column),
       suggestion(column, names));
}

std::vector<Importance> importance(const Model& model) {
  std::vector<Importance> columns;
  for (const Input& input : model.inputs) columns.push_back({input.name, columns.size()});
  const auto inputs = inputs_by_feature(model);
  double total = 0;
  for (const Tree& tree : model.trees) {
    for (const Node& node : tree.nodes) {
      if (node.is_leaf()) continue;
      total += node.gain;
      for (const size_t input : inputs[node.feature]) {
        columns[input].gain += node.gain / static_cast<double>(inputs[node.feature].size());
        ++columns[input].splits;
      }
    }
  }
  for (Importance& column : columns) column.share = total > 0 ? column.gain / total : 0;
  std::ranges::stable_sort(columns, std::greater(), &Importance::gain);
  return columns;
}

}  // namespace hedgerow
