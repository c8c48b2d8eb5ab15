#include "hedgerow/exchange/onnx.h"

#include <cmath>

#include "hedgerow/exchange/onnx_features.h"
#include "hedgerow/exchange/plain_model.h"
#include "hedgerow/formula/json.h"

namespace hedgerow::exchange {
namespace {

using Value = OnnxGraph::Value;

// The operator TreeEnsemble, and the matrix of the features that its splits use.
class Ensemble {
 public:
  Ensemble(const Model& model, OnnxGraph& graph, OnnxFeatures& features)
      : model_(model), graph_(graph), features_(features) {}

  void add(PlainTree tree) {
    if (tree.nodes.size() == 1)  // a root must be a split
      tree.nodes = {{.yes = 1, .no = 2, .threshold = INFINITY}, tree.nodes[0], tree.nodes[0]};
    lists_["tree_roots"].push_back(std::ssize(modes_));
    std::vector<int64_t> numbers;  // among all the splits, or all the leaves
    int64_t next_split = std::ssize(modes_);
    for (const PlainNode& node : tree.nodes) {
      numbers.push_back(node.is_leaf() ? std::ssize(leaves_) : next_split++);
      if (!node.is_leaf()) continue;
      leaves_.push_back(node.value);
      lists_["leaf_targetids"].push_back(tree.output);
    }
    for (const PlainNode& node : tree.nodes) {
      if (node.is_leaf()) continue;
      add_question(node);
      lists_["nodes_truenodeids"].push_back(numbers[node.yes]);
      lists_["nodes_trueleafs"].push_back(tree.nodes[node.yes].is_leaf() ? 1 : 0);
      lists_["nodes_falsenodeids"].push_back(numbers[node.no]);
      lists_["nodes_falseleafs"].push_back(tree.nodes[node.no].is_leaf() ? 1 : 0);
    }
  }

  // Rows by outputs.
  Value scores() {
    OnnxAttributes attributes = {{"n_targets", static_cast<int64_t>(model_.outputs())},
                                 {"nodes_modes", OnnxTensor(modes_)},
                                 {"nodes_splits", OnnxTensor(thresholds_)},
                                 {"leaf_weights", OnnxTensor(leaves_)}};
    attributes.insert(lists_.begin(), lists_.end());
    if (!members_.empty()) attributes.emplace("membership_values", OnnxTensor(members_));
    const Value matrix = graph_.apply("Concat", columns_, {{"axis", int64_t{1}}});
    return graph_.apply("TreeEnsemble", {matrix}, attributes);
  }

 private:
  static constexpr uint8_t at_most = 0;
  static constexpr uint8_t member_of = 6;

  void add_question(const PlainNode& node) {
    const auto [column, is_new] = column_of_.emplace(node.column, std::ssize(columns_));
    if (is_new)
      columns_.push_back(
          graph_.apply("Unsqueeze", {features_.values(node.column), graph_.integer(1)}));
    lists_["nodes_featureids"].push_back(column->second);
    lists_["nodes_missing_value_tracks_true"].push_back(node.missing_is_yes ? 1 : 0);
    modes_.push_back(node.is_set ? member_of : at_most);
    const Feature& feature = model_.features[node.column];
    thresholds_.push_back(features_.is_binned(feature) ? node.threshold
                                                       : threshold_of(feature, node.threshold));
    if (!node.is_set) return;
    members_.insert(members_.end(), node.codes.begin(), node.codes.end());
    members_.push_back(NAN);
  }

  const Model& model_;
  OnnxGraph& graph_;
  OnnxFeatures& features_;
  std::vector<Value> columns_;
  std::map<uint32_t, int64_t> column_of_;  // by feature
  std::map<std::string, std::vector<int64_t>> lists_;
  std::vector<uint8_t> modes_;
  std::vector<double> thresholds_;
  std::vector<double> members_;
  std::vector<double> leaves_;
};

std::map<std::string, std::string> metadata_of(const Model& model) {
  std::map<std::string, std::string> metadata = {{"objective", model.objective},
                                                 {"label", model.label.factor.name()}};
  if (!model.is_classifier()) return metadata;
  metadata["classes"] = Json(model.label.classes).dump();
  if (model.outputs() == 1) metadata["positive_class"] = model.label.classes[model.label.positive];
  return metadata;
}

}  // namespace

std::string write_onnx(const Model& model) {
  OnnxGraph graph;
  OnnxFeatures features(model, graph);
  Ensemble ensemble(model, graph, features);
  for (PlainTree& tree : binned_trees(model)) ensemble.add(std::move(tree));

  Value result = ensemble.scores();
  for (const Factor& offset : model.offsets) {
    const Value column = graph.apply("Unsqueeze", {features.numbers(offset), graph.integer(1)});
    result = graph.apply("Add", {result, column});
  }
  constexpr const char* by_link[] = {"Identity", "Sigmoid", "Exp", "Softmax"};
  result = graph.apply(by_link[static_cast<size_t>(model.link())], {result});
  const size_t columns = model.outputs() > 1 ? model.outputs() : 0;
  if (columns == 0) result = graph.apply("Squeeze", {result, graph.integer(1)});
  return graph.finish(result, "prediction", columns, metadata_of(model));
}

}  // namespace hedgerow::exchange
