#pragma once

#include <memory>
#include <span>
#include <vector>

#include "hedgerow/core/buffer.h"
#include "hedgerow/core/context.h"
#include "hedgerow/model/groups.h"

namespace hedgerow {

struct Derivatives {
  float gradient;
  float hessian;
};

// Pulls apart each pair of a group's rows by what their exchange would do to its NDCG.
class LambdaRank {
 public:
  LambdaRank(Groups groups, std::span<const double> labels, size_t cut_off, Context& context);
  ~LambdaRank();

  // Both are by row.
  void derive(const float* scores, Derivatives* derivatives);

 private:
  struct Workspace;

  void derive_group(std::span<const uint64_t> rows, const float* scores, Derivatives* derivatives,
                    Workspace& space) const;

  Groups groups_;
  std::vector<Range> spans_;
  size_t top_;  // a pair counts if one of its rows is ranked this high
  Context& context_;
  Buffer<float> gains_;  // by row, as shares of the group's ideal total
  std::vector<float> discounts_;
  std::vector<Workspace> workspaces_;
};

}  // namespace hedgerow
