#include "client/cli/commands/Commands.h"
#include "client/cli/commands/Runnable.h"
#include "client/cli/io/ExitCode.h"
#include "client/cli/io/OutputFile.h"
#include "client/cli/report/Page.h"
#include "client/cli/report/Summary.h"
#include "client/cli/report/Timeline.h"
#include "client/cli/run/Peak.h"
#include "client/cli/run/Profile.h"

#include <absl/strings/str_cat.h>

#include <fcntl.h>

namespace kiln::cli {
namespace {

absl::Status printKernel(const Report &report, const std::string &name) {
  for (const Report::Kernel &kernel : report.kernels)
    if (name == kernel.symbol || name == kernel.symbol + "." + kernel.cpu)
      return printData(printable(kernel.description, /*keepLines=*/true) +
                       (kernel.description.ends_with('\n') ? "" : "\n"));
  return failure(ExitCode::Usage,
                 absl::StrCat("there is no kernel '", name,
                              "'; without --kernel, they are listed"));
}

std::string formatText(const Explanation &explanation) {
  const Report &report = explanation.report;
  std::string text = explanation.overview.format();
  if (!report.kernels.empty())
    text += "\n" + kernelsOf(report).format();
  if (!report.remarks.empty())
    text += "\n" + remarksOf(report).format();
  if (const Measurement *measurement = explanation.measurement)
    absl::StrAppend(&text, "\n", headlineOf(*measurement), "\n\n",
                    timesOf(*measurement).format());
  return text;
}

absl::Status present(const Arguments &arguments,
                     const Explanation &explanation) {
  if (arguments.htmlFile.empty())
    return printData(formatText(explanation));
  return OutputFile::save(arguments.htmlFile, {formatPage(explanation)});
}

absl::Status presentMeasured(Session &session, Explanation explanation) {
  const Arguments &arguments = session.arguments;
  // The report and the times that the flags ask for are those of the object.
  Arguments quiet = arguments;
  quiet.reportFile = quiet.traceFile = "";
  quiet.timeReport = false;
  Session running{quiet, session.console, std::move(session.client)};
  absl::StatusOr<Runnable> runnable =
      Runnable::prepare(running, explanation.module, /*randomRest=*/true);
  if (!runnable.ok())
    return runnable.status();
  absl::StatusOr<Measurement> measurement =
      measure(runnable->library, *runnable->entry, runnable->call,
              arguments.seconds, arguments.threads);
  if (!measurement.ok())
    return measurement.status();
  if (!arguments.htmlFile.empty())
    measurement->memoryBandwidth = measureMemoryBandwidth();
  explanation.measurement = &*measurement;
  return present(arguments, explanation);
}

} // namespace

absl::Status explainCommand(Session &session) {
  const Arguments &arguments = session.arguments;
  const std::string &path = arguments.operands.front();
  if (absl::Status distinct = session.checkOutputs({arguments.htmlFile});
      !distinct.ok())
    return distinct;
  absl::StatusOr<InputFile> module = InputFile::open(path);
  if (!module.ok())
    return module.status();
  Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
  CompileJob job = session.jobFor(path, *module);
  job.output = nowhere.get();
  absl::StatusOr<v1::CompileResult> result = session.compile(job, *module);
  if (!result.ok())
    return result.status();
  absl::StatusOr<Report> report = Report::parse(result->report());
  if (!report.ok())
    return report.status();
  std::string change = session.remember(path, *result);
  if (!arguments.kernel.empty())
    return printKernel(*report, arguments.kernel);

  Explanation explanation{*module, *report, overviewOf(*report)};
  explanation.overview.rows.push_back({"cache", originOf(*result)});
  if (!change.empty())
    explanation.overview.rows.push_back({"", change});
  return arguments.measure ? presentMeasured(session, explanation)
                           : present(arguments, explanation);
}

} // namespace kiln::cli
