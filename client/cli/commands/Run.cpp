#include "client/cli/commands/Commands.h"
#include "client/cli/commands/Runnable.h"
#include "client/cli/io/ExitCode.h"
#include "client/cli/io/OutputFile.h"
#include "client/cli/report/Summary.h"
#include "client/cli/run/Inputs.h"
#include "client/cli/run/Profile.h"
#include "client/cli/tensor/Npy.h"

#include <absl/strings/str_cat.h>

namespace kiln::cli {
namespace {

using Outputs = std::vector<Call::Output>;

/// A flag names nothing, every result, or those and every `memref` argument.
absl::Status checkCount(const Runnable &runnable, const std::string &flag,
                        size_t count) {
  size_t results = runnable.entry->results.size();
  size_t all = runnable.call.outputs().size();
  if (count == 0 || count == results || count == all)
    return absl::OkStatus();
  return failure(
      ExitCode::Usage,
      absl::StrCat(
          signatureOf(*runnable.entry), " has ", countOf(results, "result"),
          all > results ? " and " + countOf(all - results, "memref argument")
                        : "",
          ", but got ", count, " ", flag));
}

absl::Status save(const Outputs &outputs,
                  const std::vector<std::string> &paths) {
  absl::Status status;
  for (size_t i = 0; i < paths.size() && status.ok(); ++i) {
    const Tensor &tensor = *outputs[i].tensor;
    status = OutputFile::save(paths[i],
                              {npyHeader(tensor.type()),
                               {reinterpret_cast<const char *>(tensor.at(0)),
                                tensor.bytes().size()}});
  }
  return status;
}

absl::Status compare(Session &session, const Outputs &outputs,
                     const std::vector<Tensor> &expected) {
  ExitCode code = ExitCode::Done;
  for (size_t i = 0; i < expected.size(); ++i) {
    if (std::optional<std::string> mismatch = describeMismatch(
            *outputs[i].tensor, expected[i], session.arguments.tolerance)) {
      session.console.say(v1::SEVERITY_ERROR,
                          absl::StrCat(outputs[i].name, " does not match '",
                                       session.arguments.expected[i],
                                       "': ", *mismatch));
      code = ExitCode::Rejected;
    }
  }
  return failure(code);
}

absl::StatusOr<Runnable> prepare(Session &session, bool randomRest) {
  if (absl::Status distinct = session.checkOutputs(session.arguments.outputs);
      !distinct.ok())
    return distinct;
  absl::StatusOr<InputFile> module =
      InputFile::open(session.arguments.operands.front());
  if (!module.ok())
    return module.status();
  return Runnable::prepare(session, *module, randomRest);
}

} // namespace

absl::Status runCommand(Session &session) {
  const Arguments &arguments = session.arguments;
  // These are read first, as an output may replace one of their files.
  std::vector<Tensor> expected;
  for (const std::string &text : arguments.expected) {
    absl::StatusOr<Tensor> tensor = readTensor(text, arguments.seed);
    if (!tensor.ok())
      return tensor.status();
    expected.push_back(*std::move(tensor));
  }
  absl::StatusOr<Runnable> runnable = prepare(session, arguments.random);
  if (!runnable.ok())
    return runnable.status();

  const Outputs &outputs = runnable->call.outputs();
  absl::Status status = checkCount(*runnable, "--expect", expected.size());
  status.Update(checkCount(*runnable, "--output", arguments.outputs.size()));
  if (status.ok())
    status = runnable->call.invoke();
  if (status.ok())
    status = save(outputs, arguments.outputs);
  if (!status.ok())
    return status;
  if (!expected.empty() || !arguments.outputs.empty())
    return compare(session, outputs, expected);
  std::string text;
  for (const Call::Output &output : outputs)
    absl::StrAppend(&text, output.name, ": ", output.tensor->summary(), "\n");
  return printData(text);
}

absl::Status benchCommand(Session &session) {
  absl::StatusOr<Runnable> runnable = prepare(session, /*randomRest=*/true);
  if (!runnable.ok())
    return runnable.status();
  absl::StatusOr<Measurement> measurement =
      measure(runnable->library, *runnable->entry, runnable->call,
              session.arguments.seconds, session.arguments.threads);
  if (!measurement.ok())
    return measurement.status();
  return printData(absl::StrCat(printable(runnable->entry->name), ": ",
                                headlineOf(*measurement), "\n\n",
                                timesOf(*measurement).format()));
}

} // namespace kiln::cli
