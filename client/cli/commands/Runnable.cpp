#include "client/cli/commands/Runnable.h"

#include "client/cli/run/Inputs.h"

#include <sys/mman.h>

namespace kiln::cli {

absl::StatusOr<Runnable> Runnable::prepare(Session &session, InputFile &module,
                                           bool randomRest) {
  const Arguments &arguments = session.arguments;
  Descriptor image(memfd_create("kiln-run", MFD_CLOEXEC));
  if (!image)
    return systemError("make a file in memory");
  CompileJob job = session.jobFor(arguments.operands.front(), module);
  job.options.set_emit(v1::EMIT_KIND_SHARED_OBJECT);
  job.options.set_packed_entries(true);
  job.output = image.get();
  absl::StatusOr<v1::CompileResult> result = session.compile(job, module);
  if (!result.ok())
    return result.status();

  absl::StatusOr<Report> report = Report::parse(result->report());
  if (!report.ok())
    return report.status();
  absl::StatusOr<Library> library =
      Library::load(std::move(image), *std::move(report));
  if (!library.ok())
    return library.status();
  absl::StatusOr<const Report::Entry *> entry =
      library->entry(arguments.function);
  if (!entry.ok())
    return entry.status();
  absl::StatusOr<std::vector<Tensor>> inputs =
      readArguments(**entry, arguments.inputs, randomRest, arguments.seed);
  if (!inputs.ok())
    return inputs.status();
  absl::StatusOr<Call> call =
      Call::prepare(*library, **entry, *std::move(inputs), arguments.threads);
  if (!call.ok())
    return call.status();
  return Runnable{*std::move(library), *entry, *std::move(call)};
}

} // namespace kiln::cli
