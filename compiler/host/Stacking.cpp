#include "compiler/host/Stacking.h"

#include <numeric>

using llvm::ArrayRef;
using llvm::SmallVector;

namespace kiln::host {
namespace {

/// With more neighbours than this a buffer goes on top, without a search.
constexpr size_t kMostNeighbours = 256;

template <typename Key>
std::vector<unsigned> sortedBy(size_t count, const Key &keyOf) {
  std::vector<unsigned> order(count);
  std::iota(order.begin(), order.end(), 0);
  llvm::sort(order, [&](unsigned left, unsigned right) {
    return std::pair(keyOf(left), left) < std::pair(keyOf(right), right);
  });
  return order;
}

/// Finds the placed tenants that are live during a span.
class Neighbours {
public:
  explicit Neighbours(ArrayRef<Tenant> tenants)
      : tenants(tenants),
        byStart(sortedBy(tenants.size(),
                         [&](unsigned i) { return tenants[i].life.first; })),
        rank(tenants.size()), leaves(llvm::PowerOf2Ceil(tenants.size())),
        latestEnd(2 * leaves) {
    for (auto [position, tenant] : llvm::enumerate(byStart))
      rank[tenant] = position;
  }

  void add(unsigned tenant) {
    for (size_t node = leaves + rank[tenant]; node; node /= 2)
      latestEnd[node] =
          std::max(latestEnd[node], tenants[tenant].life.last + 1);
  }

  SmallVector<unsigned> during(ProgramOrder::Span span) const {
    SmallVector<unsigned> found;
    collect(span, 1, 0, leaves, found);
    return found;
  }

private:
  void collect(ProgramOrder::Span span, size_t node, size_t first, size_t count,
               SmallVector<unsigned> &found) const {
    if (latestEnd[node] <= span.first || found.size() > kMostNeighbours ||
        tenants[byStart[first]].life.first > span.last)
      return;
    if (count == 1)
      return found.push_back(byStart[first]);
    collect(span, 2 * node, first, count / 2, found);
    collect(span, 2 * node + 1, first + count / 2, count / 2, found);
  }

  ArrayRef<Tenant> tenants;
  std::vector<unsigned> byStart;
  std::vector<unsigned> rank;
  size_t leaves;
  /// A binary tree over `byStart`: one past the last position that is live.
  std::vector<unsigned> latestEnd;
};

/// Puts each tenant, the largest first, in the lowest gap that holds it.
std::vector<double> guessOffsets(ArrayRef<Tenant> tenants) {
  std::vector<double> offsets(tenants.size());
  Neighbours placed(tenants);
  double top = 0;
  for (unsigned tenant : sortedBy(
           tenants.size(), [&](unsigned i) { return -tenants[i].bytes; })) {
    SmallVector<unsigned> others = placed.during(tenants[tenant].life);
    llvm::sort(others, [&](unsigned left, unsigned right) {
      return offsets[left] < offsets[right];
    });
    double offset = others.size() > kMostNeighbours ? top : 0;
    for (unsigned other : others) {
      if (offset + tenants[tenant].bytes <= offsets[other])
        break;
      offset = std::max(offset, offsets[other] + tenants[other].bytes);
    }
    offsets[tenant] = offset;
    top = std::max(top, offset + tenants[tenant].bytes);
    placed.add(tenant);
  }
  return offsets;
}

} // namespace

std::vector<Layer> stackUp(ArrayRef<Tenant> tenants) {
  std::vector<double> offsets = guessOffsets(tenants);
  // The highest tenant from each position on, up to the next one in the map.
  std::map<unsigned, std::optional<unsigned>> skyline = {{0, std::nullopt}};
  auto cutAt = [&](unsigned position) {
    return skyline
        .emplace(position, std::prev(skyline.upper_bound(position))->second)
        .first;
  };
  std::vector<Layer> layers;
  for (unsigned tenant :
       sortedBy(tenants.size(), [&](unsigned i) { return offsets[i]; })) {
    Layer &layer = layers.emplace_back(Layer{tenant});
    auto begin = cutAt(tenants[tenant].life.first);
    auto end = cutAt(tenants[tenant].life.last + 1);
    for (auto [position, highest] : llvm::make_range(begin, end))
      if (highest)
        layer.below.push_back(*highest);
    begin->second = tenant;
    skyline.erase(std::next(begin), end);
  }
  return layers;
}

} // namespace kiln::host
