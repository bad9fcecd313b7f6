// Tensors are visited from the last to the first, so every load of one is
// known, in terms of the loops of the kernel that it ends up in, when its fate
// is decided.

#include "compiler/expr/Build.h"
#include "compiler/expr/Index.h"
#include "compiler/expr/Rewrite.h"
#include "compiler/graph/Steps.h"
#include "compiler/kernel/contraction/Contraction.h"

namespace kiln {
namespace {

/// Larger kernels gain nothing, and take LLVM more than linear time.
constexpr size_t kMaxGroupNodes = 512;

/// One or two plain operations cost less to repeat than to store.
constexpr double kCheap = 3;
constexpr double kMaxRepeats = 4;

/// Padding and the like add this much to a count of evaluations.
constexpr double kSlack = 1.3;

/// A stored tensor, and all that is inlined into it.
struct Group {
  Tensor *root;
  Exprs vars;
  /// What each load of an inlined tensor stands for.
  llvm::DenseMap<Expr, Expr> expansions = llvm::DenseMap<Expr, Expr>();
  size_t nodes = 0;
  bool hasContraction = false;
  /// Something in it counts on being computed once for each row.
  bool hasRows = false;
};

/// One load of a tensor.
struct Site {
  Group *group;
  Expr load;
  /// It is a factor of a contraction.
  bool isFactor = false;
  /// It repeats another site's work, which the row cache will spare.
  bool isCached = false;
};

using Sites = SmallVector<Site, 2>;

/// What is known of a tensor before any is fused.
struct Traits {
  bool isContraction = false;
  /// It is a reduction, or is made of such and no larger.
  bool isStatistic = false;
  unsigned users = 0;
};

bool isInReduction(const Site &site) {
  return llvm::any_of(site.load->freeVars, [&](Expr var) {
    return !is_contained(site.group->vars, var);
  });
}

/// How often the load runs, in the outermost loop that it can.
double evaluationsOf(const Site &site) {
  ArrayRef<Expr> outer = site.group->vars;
  while (!outer.empty() && !site.load.uses(outer.back()))
    outer = outer.drop_back();
  double count = estimateTrips(outer);
  for (Expr var : site.load->freeVars)
    if (!is_contained(site.group->vars, var) && !var->args.empty())
      count *= estimateTrips(var);
  return count;
}

/// Whether `inSum` reads along a reduction what `inStore` reads along the row.
bool isSameRow(const Site &inSum, const Site &inStore) {
  ArrayRef<Expr> vars = inStore.group->vars;
  if (inSum.group != inStore.group || vars.empty() || isInReduction(inStore))
    return false;
  return llvm::any_of(inSum.load->freeVars, [&](Expr var) {
    return !is_contained(vars, var) && !var->args.empty() &&
           extentOf(var) == extentOf(vars.back()) &&
           substitute(inSum.load, var, vars.back()) == inStore.load;
  });
}

class Fuser {
public:
  explicit Fuser(TensorGraph &graph)
      : graph(graph), sites(graph.size()), traits(graph.size()) {}

  void run();

private:
  void survey(const Tensor &tensor);
  /// Why the tensor must be stored, or null.
  const char *obstacleFor(const Tensor &tensor, Sites &uses);
  const char *obstacleForContraction(const Tensor &tensor, const Sites &uses);
  const char *obstacleForReduction(const Tensor &tensor, const Sites &uses);
  const char *obstacleForMap(const Tensor &tensor, Sites &uses);
  /// Whether it is cheap, and takes no more loads than it would if stored.
  bool isWorthRepeating(const Tensor &tensor);
  /// Notes the loads in `value`, which is `tensor` at `site`.
  void addSites(const Tensor &tensor, Expr value, Site site);
  static void finish(Group &group);

  TensorGraph &graph;
  std::deque<Group> groups;
  std::vector<Sites> sites;
  std::vector<Traits> traits;
  llvm::DenseMap<std::pair<Group *, Expr>, size_t> siteNumbers;
};

void Fuser::survey(const Tensor &tensor) {
  Traits &own = traits[tensor.id];
  own.isContraction =
      matchContraction(tensor.value, tensor.loopVars(), graph.constants)
          .has_value();
  own.isStatistic = tensor.value->containsLoop() && !own.isContraction;
  for (Expr load : collect(tensor.value, Op::Load)) {
    Traits &theirs = traits[load->value];
    ++theirs.users;
    own.isStatistic |= theirs.isStatistic && !own.isContraction &&
                       tensor.elements() <= graph.sourceOf(load).elements();
  }
}

bool Fuser::isWorthRepeating(const Tensor &tensor) {
  double cost = costOf(tensor.value);
  unsigned large = 0;
  for (Expr load : collect(tensor.value, Op::Load)) {
    --cost;
    const Tensor &source = graph.sourceOf(load);
    if (2 * source.elements() <= tensor.elements())
      continue;
    // What only this reads is better fused with it, and stored as this.
    if (source.role == Role::Stored && !source.escapes &&
        traits[source.id].users == 1)
      return false;
    ++large;
  }
  return cost <= kCheap && large <= 1;
}

const char *Fuser::obstacleForContraction(const Tensor &tensor,
                                          const Sites &uses) {
  const Site &site = uses[0];
  const Group &group = *site.group;
  if (uses.size() > 1 || isInReduction(site) ||
      estimateTrips(group.vars) > kSlack * tensor.elements())
    return "its elements are used more than once";
  if (group.hasContraction || group.hasRows)
    return "its user already has a reduction";
  // Each variable must still belong to rows, columns or batch alone.
  Stage stage = splitVars(
      {group.vars, {0, graph.pool.index(0), tensor.inlinedAt(site.load)}});
  std::optional<Contraction> fused =
      matchContraction(stage.store.value, stage.vars, graph.constants);
  std::optional<Contraction> alone =
      matchContraction(tensor.value, tensor.loopVars(), graph.constants);
  bool isIntact = fused && !site.load->args[0]->contains(Op::Compare) &&
                  estimateTrips(fused->batch) <= estimateTrips(alone->batch) &&
                  estimateTrips(fused->columns.back()) >=
                      std::min(estimateTrips(alone->columns.back()), 16.0);
  return isIntact ? nullptr : "its user reads it out of order";
}

const char *Fuser::obstacleForReduction(const Tensor &tensor,
                                        const Sites &uses) {
  const Site &site = uses[0];
  if (uses.size() > 1 || isInReduction(site) ||
      evaluationsOf(site) > kSlack * tensor.elements())
    return "its reduction would be repeated";
  return site.group->hasContraction ? "its user already has a contraction"
                                    : nullptr;
}

const char *Fuser::obstacleForMap(const Tensor &tensor, Sites &uses) {
  if (uses.size() == 2 && tensor.value->contains(Op::Math))
    for (int i : {0, 1})
      uses[i].isCached |= isSameRow(uses[1 - i], uses[i]);
  double evaluations = 0;
  size_t places = 0;
  for (const Site &site : uses) {
    evaluations += site.isCached ? 0 : evaluationsOf(site);
    places += !site.isCached;
  }
  bool isOnce = places <= 1 && evaluations <= kSlack * tensor.elements();
  if (llvm::any_of(uses, [](const Site &site) { return site.isFactor; })) {
    // A factor is computed as it is packed, which spares a pass over an input.
    bool readsInputs =
        llvm::all_of(collect(tensor.value, Op::Load), [&](Expr e) {
          return graph.sourceOf(e).role != Role::Stored;
        });
    bool isPackedOnce =
        uses.size() == 1 &&
        estimateTrips(uses[0].load->freeVars) <= kSlack * tensor.elements();
    return readsInputs && isPackedOnce && isWorthRepeating(tensor)
               ? nullptr
               : "a contraction reads each element many times";
  }
  // Only a kernel of rows hoists work out of its inner loop.
  bool isBroadcast = llvm::any_of(uses, [&](const Site &site) {
    return estimateTrips(site.group->vars) > kSlack * evaluationsOf(site) &&
           (site.group->hasContraction || !traits[tensor.id].isStatistic);
  });
  if (isOnce && !isBroadcast)
    return nullptr;
  return isWorthRepeating(tensor) && !traits[tensor.id].isStatistic &&
                 evaluations <= kMaxRepeats * tensor.elements()
             ? nullptr
             : "its work would be repeated";
}

const char *Fuser::obstacleFor(const Tensor &tensor, Sites &uses) {
  if (tensor.escapes || tensor.layout.border)
    return "";
  for (const Site &site : uses) {
    if (site.group->root->anchor->getBlock() != tensor.anchor->getBlock())
      return "it is used in another block";
    if (site.group->nodes > kMaxGroupNodes)
      return "the kernel is large enough";
    // Inlining there would copy loads of tensors whose fate is already decided.
    bool isGathered = llvm::any_of(
        site.load->args, [](Expr arg) { return arg->contains(Op::Load); });
    if (isGathered ||
        (tensor.value->containsLoop() && !guardOf(site.load).isTrue()))
      return "its user reads it out of order";
  }
  if (traits[tensor.id].isContraction)
    return obstacleForContraction(tensor, uses);
  return tensor.value->containsLoop() ? obstacleForReduction(tensor, uses)
                                      : obstacleForMap(tensor, uses);
}

void Fuser::addSites(const Tensor &tensor, Expr value, Site site) {
  Group &group = *site.group;
  bool isContraction = traits[tensor.id].isContraction;
  group.hasContraction |= isContraction;
  group.hasRows |= value->containsLoop() && !isContraction;
  group.nodes += postOrder(value).size() - collect(value, Op::Var).size();
  SmallVector<Expr> factors;
  if (isContraction)
    for (Expr loop : collect(value, Op::Reduce))
      factors = collect(termOf(loop), Op::Load);
  for (Expr load : collect(value, Op::Load)) {
    if (graph.sourceOf(load).role != Role::Stored)
      continue;
    Sites &known = sites[load->value];
    Site next{&group, load, site.isFactor || is_contained(factors, load),
              site.isCached};
    auto [entry, isNew] = siteNumbers.try_emplace({&group, load}, known.size());
    if (isNew)
      known.push_back(next);
    known[entry->second].isFactor |= next.isFactor;
    known[entry->second].isCached &= next.isCached;
  }
}

void Fuser::finish(Group &group) {
  Rewriter resolve([&](Expr e) -> Expr {
    if (!e->contains(Op::Load))
      return e;
    Expr expansion = group.expansions.lookup(e);
    return expansion ? resolve(expansion) : Expr();
  });
  Tensor &root = *group.root;
  root.value = resolve(root.value);
}

void Fuser::run() {
  for (TensorId id : graph.order)
    if (graph[id].role == Role::Stored)
      survey(graph[id]);
  for (TensorId id : llvm::reverse(graph.order)) {
    Tensor &tensor = graph[id];
    if (tensor.role != Role::Stored)
      continue;
    Sites uses = std::move(sites[id]);
    const char *obstacle =
        uses.empty() && !tensor.escapes ? nullptr : obstacleFor(tensor, uses);
    if (obstacle) {
      if (*obstacle)
        graph.remarks.push_back({"unfused", tensor.lines[0], obstacle});
      Group &group = groups.emplace_back(Group{&tensor, tensor.loopVars()});
      addSites(tensor, tensor.value, {&group});
      continue;
    }
    tensor.role = Role::Inlined;
    for (const Site &site : uses) {
      Expr expansion = site.group->expansions[site.load] =
          tensor.inlinedAt(site.load);
      site.group->root->lines.append(tensor.lines);
      addSites(tensor, expansion, site);
    }
  }
  for (Group &group : groups)
    finish(group);
}

} // namespace

void fuse(TensorGraph &graph) { Fuser(graph).run(); }

} // namespace kiln
