#include "client/cli/commands/Session.h"

#include "client/cli/io/ExitCode.h"
#include "client/cli/io/OutputFile.h"
#include "client/cli/report/History.h"
#include "client/cli/report/Timeline.h"
#include "proto/PrivateServer.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

#include <set>

namespace kiln::cli {
namespace {

std::string defaultPrefix(const std::string &path) {
  std::string prefix = stemOf(path);
  std::ranges::replace_if(
      prefix, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  return absl::StrCat(absl::ascii_isdigit(prefix[0]) ? "_" : "", prefix, "_");
}

ExitCode exitCodeOf(v1::Outcome outcome) {
  switch (outcome) {
  case v1::OUTCOME_COMPILED:
    return ExitCode::Done;
  case v1::OUTCOME_REJECTED:
    return ExitCode::Rejected;
  case v1::OUTCOME_BAD_OPTIONS:
    return ExitCode::Usage;
  case v1::OUTCOME_OVER_LIMIT:
    return ExitCode::Unserved;
  default:
    return ExitCode::Fault;
  }
}

} // namespace

absl::StatusOr<Session> Session::open(const Arguments &arguments,
                                      Console &console) {
  ClientOptions options = arguments.client;
  options.onNotice = [&console](std::string_view notice) {
    console.say(v1::SEVERITY_WARNING, notice);
  };
  if (!arguments.tokenFile.empty()) {
    absl::StatusOr<InputFile> file = InputFile::open(arguments.tokenFile);
    if (!file.ok())
      return file.status();
    options.token = file->line(1).value_or("");
    absl::StripAsciiWhitespace(&options.token);
  }
  absl::StatusOr<Client> client = Client::create(std::move(options));
  if (!client.ok())
    return client.status();
  return Session{arguments, console, *std::move(client)};
}

CompileJob Session::jobFor(const std::string &path, InputFile &module) const {
  CompileJob job;
  if (module.descriptor() >= 0)
    job.module = module.descriptor();
  else
    job.module = module.bytes();
  job.options = arguments.options;
  job.options.set_prefix(arguments.prefix.value_or(defaultPrefix(path)));
  job.policy = arguments.policy;
  job.timeout = std::chrono::ceil<std::chrono::milliseconds>(
      std::chrono::duration<double>(arguments.timeoutSeconds));
  return job;
}

absl::StatusOr<v1::CompileResult> Session::compile(CompileJob job,
                                                   InputFile &module) {
  job.onProgress = [&](const Progress &progress) {
    console.showProgress(module.name(), progress);
  };
  auto start = std::chrono::steady_clock::now();
  absl::StatusOr<v1::CompileResult> result = client.compile(job);
  std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  console.clearProgress();
  if (!result.ok())
    return arguments.operands.size() > 1
               ? withContext(module.name(), result.status())
               : result.status();

  ExitCode code = exitCodeOf(result->outcome());
  for (const v1::Diagnostic &diagnostic : result->diagnostics())
    console.show(diagnostic, code == ExitCode::Usage ? nullptr : &module);
  if (arguments.timeReport)
    console.print(formatTimeReport(*result, time.count()));

  absl::Status status = failure(code);
  if (status.ok() && !arguments.traceFile.empty())
    status = OutputFile::save(arguments.traceFile, {formatTrace(*result)});
  if (status.ok() && !arguments.reportFile.empty())
    status = OutputFile::save(arguments.reportFile, {result->report()});
  if (!status.ok())
    return status;
  return result;
}

std::string Session::remember(const std::string &path,
                              const v1::CompileResult &result) const {
  if (path == "-" || result.key_parts().empty())
    return "";
  return recordCompile(defaultCacheDirectory(), path, result);
}

absl::Status Session::checkOutputs(std::vector<std::string> outputs) const {
  auto resolve = [](const std::string &path) {
    std::error_code ignored;
    return std::filesystem::weakly_canonical(
        std::filesystem::absolute(path, ignored), ignored);
  };
  std::set<std::filesystem::path> modules, written;
  for (const std::string &module : arguments.operands)
    modules.insert(resolve(module));
  outputs.insert(outputs.end(), {arguments.reportFile, arguments.traceFile});
  for (const std::string &output : outputs) {
    if (output.empty() || !OutputFile::replaces(output))
      continue;
    std::filesystem::path path = resolve(output);
    if (modules.contains(path))
      return failure(ExitCode::Usage,
                     absl::StrCat("'", output, "' is both input and output"));
    if (!path.empty() && !written.insert(path).second)
      return failure(ExitCode::Usage,
                     absl::StrCat("two outputs are both '", output, "'"));
  }
  return absl::OkStatus();
}

std::string stemOf(const std::string &path) {
  return path == "-" ? "stdin" : std::filesystem::path(path).stem().string();
}

absl::Status printData(std::string_view text) {
  return OutputFile::save("-", {text});
}

} // namespace kiln::cli
