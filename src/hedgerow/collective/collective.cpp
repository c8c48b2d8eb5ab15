#include "hedgerow/collective/collective.h"

#include <algorithm>
#include <utility>

#include "hedgerow/collective/packing.h"
#include "hedgerow/core/error.h"

namespace hedgerow {
namespace {

using Share = std::vector<std::span<int64_t>>;

// Past this many redundant values, a second round is cheaper than sending everything to everyone.
constexpr size_t most_redundant_values = 1 << 17;

class Solo : public Collective {
 public:
  size_t rank() const override { return 0; }
  size_t size() const override { return 1; }
  std::vector<std::string> exchange(std::vector<std::string> to_each) override { return to_each; }
  void abort(std::string_view /*reason*/) override {}
};

void merge_from(size_t sender, std::string_view packed, Collective::Parts parts,
                Collective::Operation operation, const Collective& collective) {
  if (!merge_packed(packed, parts, operation)) {
    fail(ErrorKind::usage, "ranks {} and {} were not given the same job", collective.rank(),
         sender);
  }
}

void merge_from_others(const std::vector<std::string>& packed, Collective::Parts parts,
                       Collective::Operation operation, const Collective& collective) {
  for (size_t other = 0; other < packed.size(); ++other) {
    if (other != collective.rank()) merge_from(other, packed[other], parts, operation, collective);
  }
}

void reduce_at_owners(std::span<const Share> shares, Collective::Operation operation,
                      Collective& collective) {
  std::vector<std::string> to_each(collective.size());
  for (size_t owner = 0; owner < to_each.size(); ++owner) {
    if (owner != collective.rank()) to_each[owner] = pack(shares[owner]);
  }
  merge_from_others(collective.exchange(std::move(to_each)), shares[collective.rank()], operation,
                    collective);
}

// Cuts the parts, laid end to end, into shares of at most `quota` values.
std::vector<Share> deal(Collective::Parts parts, size_t quota, size_t ranks) {
  std::vector<Share> shares(ranks);
  size_t dealt = 0;
  for (std::span<int64_t> rest : parts) {
    while (!rest.empty()) {
      const size_t taken = std::min(rest.size(), quota - dealt % quota);
      shares[dealt / quota].push_back(rest.first(taken));
      rest = rest.subspan(taken);
      dealt += taken;
    }
  }
  return shares;
}

}  // namespace

std::vector<std::string> Collective::gather(std::string bytes) {
  std::vector<std::string> to_each(size() - 1, bytes);
  to_each.push_back(std::move(bytes));
  return exchange(std::move(to_each));
}

void Collective::reduce(Parts parts, Operation operation) {
  if (size() == 1) return;
  const size_t values = count_values(parts);
  if (values * (size() - 2) <= most_redundant_values) {
    merge_from_others(gather(pack(parts)), parts, operation, *this);
    return;
  }
  const std::vector<Share> shares = deal(parts, (values + size() - 1) / size(), size());
  reduce_at_owners(shares, operation, *this);
  const std::vector<std::string> reduced = gather(pack(shares[rank()]));
  for (size_t owner = 0; owner < size(); ++owner) {
    if (owner == rank()) continue;
    for (const auto part : shares[owner]) std::ranges::fill(part, 0);
    merge_from(owner, reduced[owner], shares[owner], Operation::sum, *this);
  }
}

void Collective::sum_at_owners(std::span<const Share> shares) {
  if (size() > 1) reduce_at_owners(shares, Operation::sum, *this);
}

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
