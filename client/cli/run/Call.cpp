#include "client/cli/run/Call.h"

#include "client/cli/io/ExitCode.h"

#include <absl/strings/str_cat.h>

namespace kiln::cli {

absl::StatusOr<TensorType> typeOf(const Report::Value &value) {
  absl::StatusOr<ElementType> element = ElementType::parse(value.element);
  if (!element.ok())
    return element.status();
  TensorType type{{}, *element};
  for (std::optional<int64_t> extent : value.shape)
    type.shape.push_back(extent.value_or(kDynamic));
  return type;
}

absl::StatusOr<Call> Call::prepare(const Library &library,
                                   const Report::Entry &entry,
                                   std::vector<Tensor> arguments,
                                   int32_t threads) {
  Call call;
  call.function = library.find<int32_t(const Context *, void *const *)>(
      entry.symbol + "_packed");
  call.statusMessage = library.find<const char *(int32_t)>(
      library.report().prefix + "status_message");
  call.arguments = std::move(arguments);
  call.bindArguments(entry);
  if (absl::Status made = call.allocateResults(library, entry); !made.ok())
    return made;
  for (size_t i = 0; i < call.arguments.size(); ++i)
    if (entry.arguments[i].kind == "memref")
      call.written.push_back(
          {absl::StrCat("argument ", i), &call.arguments[i]});

  size_t bytes = library.find<size_t(int32_t, void *const *)>(
      entry.symbol + "_packed_workspace_bytes")(threads, call.slots.data());
  absl::StatusOr<Tensor> workspace = Tensor::allocate(
      {{static_cast<int64_t>(std::min<size_t>(bytes, INT64_MAX))},
       {ElementType::Kind::Signed, 1}});
  if (!workspace.ok())
    return withContext("the workspace", workspace.status());
  call.workspace = *std::move(workspace);
  call.pool = std::make_unique<ThreadPool>(threads);
  call.context = {
      call.workspace.at(0), bytes, threads, call.pool.get(),
      [](void *pool, int64_t count, ThreadPool::Task task, void *closure) {
        static_cast<ThreadPool *>(pool)->parallelFor(count, task, closure);
      }};
  return call;
}

absl::Status Call::invoke() {
  return describe(function(&context, slots.data()));
}

void Call::bindArguments(const Report::Entry &entry) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    slots.push_back(arguments[i].at(0));
    const std::vector<int64_t> &shape = arguments[i].type().shape;
    for (size_t axis = 0; axis < shape.size(); ++axis)
      if (!entry.arguments[i].shape[axis])
        slots.push_back(const_cast<int64_t *>(&shape[axis]));
  }
}

absl::Status Call::allocateResults(const Library &library,
                                   const Report::Entry &entry) {
  std::vector<int64_t> extents;
  for (const Report::Value &result : entry.results)
    extents.resize(extents.size() +
                   std::ranges::count(result.shape, std::optional<int64_t>()));
  if (!extents.empty()) {
    auto *shapes = library.find<int32_t(void *const *, int64_t *)>(
        entry.symbol + "_packed_result_shapes");
    if (int32_t status = shapes(slots.data(), extents.data()))
      return describe(status);
  }

  auto nextExtent = extents.begin();
  results.reserve(entry.results.size());
  for (const Report::Value &result : entry.results) {
    std::string name = absl::StrCat("result ", results.size());
    absl::StatusOr<TensorType> type = typeOf(result);
    if (!type.ok())
      return withContext(name, type.status());
    for (int64_t &extent : type->shape)
      if (extent == kDynamic)
        extent = *nextExtent++;
    absl::StatusOr<Tensor> tensor = Tensor::allocate(*type);
    if (!tensor.ok())
      return withContext(name, tensor.status());
    slots.push_back(tensor->at(0));
    written.push_back({name, &results.emplace_back(*std::move(tensor))});
  }
  return absl::OkStatus();
}

absl::Status Call::describe(int32_t status) const {
  if (status == 0)
    return absl::OkStatus();
  return failure(ExitCode::Rejected,
                 absl::StrCat("the call failed with status ", status, ": ",
                              statusMessage(status)));
}

} // namespace kiln::cli
