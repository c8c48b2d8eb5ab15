#include "hedgerow/collective/collective.h"

#include <utility>

namespace hedgerow {
namespace {

class Solo : public Collective {
 public:
  size_t rank() const override { return 0; }
  size_t size() const override { return 1; }
  void reduce(Parts /*parts*/, Operation /*operation*/) override {}
  std::vector<std::string> gather(std::string bytes) override { return {std::move(bytes)}; }
  void abort(std::string_view /*reason*/) override {}
};

}  // namespace

std::array<double, 2> exact_totals(std::span<const std::array<ExactSum, 2>> partial,
                                   Collective& collective) {
  std::array<ExactSum, 2> total;
  for (const auto& sums : partial) {
    for (size_t i = 0; i < total.size(); ++i) total[i].add(sums[i]);
  }
  collective.reduce(std::array{total[0].digits(), total[1].digits()}, Collective::Operation::sum);
  return {total[0].value(), total[1].value()};
}

Collective& solo() {
  static Solo instance;
  return instance;
}

}  // namespace hedgerow
