// What scoring needs to know of each objective. Their gradients are in boost/.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hedgerow {

// How raw scores become predictions.
enum class Link : uint8_t { identity, logit, log, softmax };

// The numeric labels that an objective accepts.
enum class LabelRange : uint8_t { any, not_negative, positive, relevance };

inline constexpr double largest_relevance = 31;
inline constexpr size_t most_classes = 4096;

struct ObjectiveKind {
  std::string name;
  Link link = Link::identity;
  std::vector<std::string> metrics;  // the first is the one to watch in training
  LabelRange labels = LabelRange::any;

  bool has_classes() const { return link == Link::logit || link == Link::softmax; }
};

// The last, "custom", is that of a model trained on the user's own gradients.
std::span<const ObjectiveKind> objective_kinds();

// Throws std::domain_error if there is none of this name.
const ObjectiveKind& objective_kind(std::string_view name);

// Replaces one row's scores with its predictions.
void apply_link(Link link, std::span<double> scores);

}  // namespace hedgerow
