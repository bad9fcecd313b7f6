#include "client/cli/run/Inputs.h"

#include "client/cli/io/ExitCode.h"
#include "client/cli/io/InputFile.h"
#include "client/cli/io/Text.h"
#include "client/cli/report/Summary.h"
#include "client/cli/run/Call.h"
#include "client/cli/tensor/Npy.h"
#include "client/cli/tensor/Synthesize.h"

#include <absl/strings/str_cat.h>

#include <unistd.h>

namespace kiln::cli {
namespace {

absl::StatusOr<Tensor> readArgument(const Report::Value &argument,
                                    const std::string &text, uint64_t seed) {
  absl::StatusOr<TensorType> type = typeOf(argument);
  if (!type.ok())
    return type.status();
  if (text == "random") {
    if (std::ranges::count(type->shape, kDynamic) == 0)
      return randomTensor(*type, seed);
    TensorType example = *type;
    std::ranges::replace(example.shape, kDynamic, 8);
    return failure(ExitCode::Usage,
                   absl::StrCat(type->name(), " needs its extents, as in ",
                                "--input ", example.name(), "=random"));
  }
  absl::StatusOr<Tensor> tensor = readTensor(text, seed);
  if (tensor.ok() && !type->accepts(tensor->type()))
    return failure(ExitCode::Usage,
                   absl::StrCat("expected ", type->name(), ", found ",
                                tensor->type().name(), " in '", text, "'"));
  return tensor;
}

} // namespace

absl::StatusOr<Tensor> readTensor(const std::string &text, uint64_t seed) {
  absl::StatusOr<Tensor> tensor;
  if (text.find('=') != text.npos && !text.ends_with(".npy") &&
      access(text.c_str(), F_OK) != 0) {
    tensor = parseTensorLiteral(text, seed);
  } else {
    absl::StatusOr<InputFile> file = InputFile::open(text);
    if (!file.ok())
      return file.status();
    tensor = parseNpy(file->bytes());
  }
  if (!tensor.ok())
    return withContext(absl::StrCat("cannot read '", text, "'"),
                       tensor.status());
  return tensor;
}

absl::StatusOr<std::vector<Tensor>>
readArguments(const Report::Entry &entry,
              const std::vector<std::string> &inputs, bool randomRest,
              uint64_t seed) {
  size_t count = entry.arguments.size();
  if (inputs.size() > count || (inputs.size() < count && !randomRest))
    return failure(
        ExitCode::Usage,
        absl::StrCat(signatureOf(entry), " takes ", countOf(count, "input"),
                     ", but got ", inputs.size(),
                     inputs.size() < count ? "; add --input or --random" : ""));
  std::vector<Tensor> tensors;
  for (size_t i = 0; i < count; ++i) {
    absl::StatusOr<Tensor> tensor = readArgument(
        entry.arguments[i], i < inputs.size() ? inputs[i] : "random",
        seed * count + i);
    if (!tensor.ok())
      return withContext(absl::StrCat("argument ", i, " of '", entry.name, "'"),
                         tensor.status());
    tensors.push_back(*std::move(tensor));
  }
  return tensors;
}

} // namespace kiln::cli
