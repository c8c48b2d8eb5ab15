#include "hedgerow/model/model_file.h"

#include <algorithm>
#include <cmath>

#include "hedgerow/core/container.h"
#include "hedgerow/core/error.h"
#include "hedgerow/core/output_file.h"
#include "hedgerow/core/text.h"
#include "hedgerow/formula/json.h"
#include "hedgerow/formula/native_terms.h"

namespace hedgerow {
namespace {

constexpr Container container{"HEDGEMDL", "model", 2};
static_assert(sizeof(Node) == 32, "nodes are stored as they lie in memory");

template <class T>
void put(const std::vector<T>& items, std::string& body) {
  body.append(reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T));
}

template <class T>
void take(const Json& count, std::string_view& body, std::vector<T>& items) {
  require_stored(count.is_number_unsigned() && count <= body.size() / sizeof(T),
                 "a count exceeds the file");
  items.resize(count);
  body.remove_prefix(body.copy(reinterpret_cast<char*>(items.data()), items.size() * sizeof(T)));
}

Json write_feature(const Feature& feature, std::string& body) {
  if (const Statistic& statistic = feature.statistic; feature.is_statistic()) {
    put(statistic.keys, body);
    put(statistic.bins, body);
    return {{"term", feature.term},          {"type", "statistic"},
            {"name", statistic.name},        {"sources", statistic.sources},
            {"keys", statistic.keys.size()}, {"bins", statistic.bin_count}};
  }
  if (feature.categorical) {
    return {{"term", feature.term},
            {"type", "category"},
            {"levels", feature.levels},
            {"common_levels", feature.common_levels}};
  }
  put(feature.edges, body);
  return {{"term", feature.term},
          {"type", feature.domain == Domain::real ? "real" : "integer"},
          {"edges", feature.edges.size()}};
}

Statistic read_statistic(const Json& json, std::string_view& body) {
  Statistic statistic{json.at("name"), json.at("sources")};
  take(json.at("keys"), body, statistic.keys);
  take(json["keys"], body, statistic.bins);
  require_stored(json.at("bins") >= 1 && json["bins"] <= 256,
                 "a statistic has too many bins or none");
  statistic.bin_count = json["bins"];
  require_stored(
      !statistic.sources.empty() && statistic.sources.size() <= Statistic::most_sources &&
          std::ranges::adjacent_find(statistic.keys, std::greater_equal()) ==
              statistic.keys.end() &&
          (statistic.keys.empty() ||
           (statistic.keys[0] >= 0 && std::ranges::max(statistic.bins) < statistic.bin_count)),
      "a statistic is out of order");
  return statistic;
}

void check_sources(const Statistic& statistic, std::span<const Feature> features) {
  double combinations = 1;
  for (const uint32_t source : statistic.sources) {
    require_stored(source < features.size() && features[source].categorical,
                   "a statistic is not of categories");
    combinations *= static_cast<double>(features[source].levels.size() + 1);
  }
  require_stored(combinations <= 0x1p62, "a statistic has too many combinations");
}

Feature read_feature(const Json& json, std::string_view& body) {
  if (json.at("type") == "statistic")
    return {.term = json.at("term").get<Term>(), .statistic = read_statistic(json, body)};
  Feature feature{json.at("term").get<Term>(), json.at("type") == "category"};
  if (feature.categorical) {
    json.at("levels").get_to(feature.levels);
    require_stored(json.at("common_levels").is_number_unsigned() &&
                       json["common_levels"] <= feature.levels.size(),
                   "a feature has more common levels than levels");
    feature.common_levels = json["common_levels"];
    return feature;
  }
  feature.domain = json.at("type") == "real" ? Domain::real : Domain::integer;
  take(json.at("edges"), body, feature.edges);
  const bool ascending =
      std::ranges::adjacent_find(feature.edges, std::greater_equal()) == feature.edges.end();
  require_stored(ascending && std::ranges::count(feature.edges, missing_integer) == 0,
                 "bin edges are out of order");
  return feature;
}

void check_tree(const Tree& tree, const Model& model) {
  require_stored(!tree.nodes.empty() && tree.output < model.intercepts.size(),
                 "a tree is empty or has no output");
  uint64_t next_child = 1;
  uint64_t next_set = 0;
  for (size_t index = 0; index < tree.nodes.size(); ++index) {
    const Node& node = tree.nodes[index];
    require_stored(index < next_child && std::isfinite(node.value),
                   "a node has no parent or no value");
    if (node.is_leaf()) continue;
    require_stored(node.left == next_child && node.feature < model.features.size(),
                   "a split points nowhere");
    next_child += 2;
    const Feature& feature = model.features[node.feature];
    const uint64_t end = uint64_t{node.first} + node.count;
    require_stored(
        node.count > 0 && end <= (feature.categorical ? tree.sets.size() : feature.bins()),
        "a split's bins are out of range");
    if (!feature.categorical) continue;
    const auto set = tree.set_of(node);
    require_stored(node.first == std::exchange(next_set, end) && set.back() < feature.bins() &&
                       std::ranges::adjacent_find(set, std::greater_equal()) == set.end(),
                   "a split's levels are out of order");
  }
  require_stored(next_child == tree.nodes.size(), "a node is missing");
}

void check_model(const Model& model) {
  const Link link = model.link();
  const size_t classes = model.label.classes.size();
  require_stored((link == Link::softmax ? classes >= 2 && classes <= most_classes
                                        : classes == (link == Link::logit ? 2 : 0)) &&
                     model.label.positive < 2,
                 "the classes do not suit the objective");
  require_stored(model.intercepts.size() == model.outputs(),
                 "the intercepts do not match the outputs");
  require_stored(
      !model.features.empty() && std::ranges::is_sorted(model.features, {}, &Feature::is_statistic),
      "it has no features, or they are out of order");
  require_stored(model.loss_parameter >= 0 && model.loss_parameter <= largest_target,
                 "the loss has a wrong parameter");
  require_stored(
      model.objective != "lambdarank" || (!model.group.empty() && model.loss_parameter <= 1e9),
      "a ranker has no groups");
  const StoredInputs inputs(model.inputs);
  for (const Feature& feature : model.features) {
    require_stored(!feature.term.empty(), "a term is empty");
    for (const Factor& factor : feature.term)
      inputs.check(factor, feature.categorical || feature.is_statistic());
    check_sources(feature.statistic, model.features);
  }
  for (const Factor& factor : model.offsets) inputs.check(factor, false);
  for (const Tree& tree : model.trees) check_tree(tree, model);
}

Model read_model(const Json& json, std::string_view body) {
  Model model;
  json.at("objective").get_to(model.objective);
  const Json& label = json.at("label");
  model.label = {
      label.at("factor").get<Factor>(), stored_enum(label.at("kind"), Kind::text, kind_name),
      label.at("classes").get<std::vector<std::string>>(), label.at("positive") == 0 ? 0U : 1U};
  json.at("inputs").get_to(model.inputs);
  json.at("offsets").get_to(model.offsets);
  model.group = json.value("group", "");  // version 1 has neither
  model.loss_parameter = json.value("loss_parameter", 0.0);
  json.at("intercepts").get_to(model.intercepts);
  require_stored(json.at("training_rows").is_number_unsigned(), "the row count is not a count");
  json["training_rows"].get_to(model.training_rows);
  json.at("parameters").get_to(model.parameters);
  json.at("history").get_to(model.history);
  for (const Json& feature : json.at("features"))
    model.features.push_back(read_feature(feature, body));
  for (const Json& entry : json.at("trees")) {
    Tree& tree = model.trees.emplace_back();
    require_stored(entry.at("output").is_number_unsigned(), "a tree has no output");
    tree.output = entry["output"];
    take(entry.at("nodes"), body, tree.nodes);
    take(entry.at("sets"), body, tree.sets);
  }
  require_stored(body.empty(), "it has bytes that nothing accounts for");
  check_model(model);
  return model;
}

}  // namespace

std::string model_to_bytes(const Model& model) {
  const Label& label = model.label;
  Json json = {
      {"objective", model.objective},
      {"label",
       {{"factor", label.factor},
        {"kind", kind_name(label.kind)},
        {"classes", label.classes},
        {"positive", label.positive}}},
      {"inputs", model.inputs},
      {"offsets", model.offsets},
      {"group", model.group},
      {"loss_parameter", model.loss_parameter},
      {"intercepts", model.intercepts},
      {"training_rows", model.training_rows},
      {"parameters", model.parameters},
      {"history", model.history},
      {"features", Json::array()},
      {"trees", Json::array()},
  };
  std::string body;
  for (const Feature& feature : model.features)
    json["features"].push_back(write_feature(feature, body));
  for (const Tree& tree : model.trees) {
    json["trees"].push_back(
        {{"output", tree.output}, {"nodes", tree.nodes.size()}, {"sets", tree.sets.size()}});
    put(tree.nodes, body);
    put(tree.sets, body);
  }
  return container.wrap({json.dump(), body});
}

Model model_from_bytes(std::string_view bytes, std::string_view source) {
  const Container::Contents contents = container.unwrap(bytes, source);
  return read_stored(container, source,
                     [&] { return read_model(Json::parse(contents.header), contents.body); });
}

void save_model(const Model& model, const std::string& path) {
  write_file(path, model_to_bytes(model));
}

Model load_model(const std::string& path) {
  return model_from_bytes(container.read_file(path), quote(path));
}

bool is_model_file(const std::string& path) { return container.recognises(path); }

}  // namespace hedgerow
