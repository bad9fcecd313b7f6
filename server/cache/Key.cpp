#include "server/cache/Key.h"

#include "proto/Digest.h"

#include <google/protobuf/text_format.h>

namespace kiln {
namespace {

constexpr size_t kMaxOptionsBytes = 64 << 10;

/// A field's value as protobuf's text format has it, which quotes strings.
std::string printField(const v1::CompileOptions &options,
                       const google::protobuf::FieldDescriptor *field) {
  const google::protobuf::Reflection &fields = *options.GetReflection();
  if (field->has_presence() && !fields.HasField(options, field))
    return "";
  bool repeated = field->is_repeated();
  std::string text, element;
  for (int i = 0; i < (repeated ? fields.FieldSize(options, field) : 1); ++i) {
    google::protobuf::TextFormat::PrintFieldValueToString(
        options, field, repeated ? i : -1, &element);
    text += (i > 0 ? "," : "") + element;
  }
  return text;
}

} // namespace

absl::Status normalizeOptions(v1::CompileOptions &options) {
  if (!options.GetReflection()->GetUnknownFields(options).empty() ||
      !v1::EmitKind_IsValid(options.emit()) ||
      !v1::Phase_IsValid(options.stop_after()))
    return absl::InvalidArgumentError(
        "the request has an option that kiln " KILN_VERSION " does not know");
  if (options.ByteSizeLong() > kMaxOptionsBytes)
    return absl::InvalidArgumentError("the options take more than 64 KiB");
  if (std::ranges::count(options.cpus(), "native") > 0)
    return absl::InvalidArgumentError(
        "a server cannot know the CPU 'native'; name the CPU instead");
  if (options.cpus().empty())
    options.add_cpus("x86-64");
  if (!options.has_stack_limit())
    options.set_stack_limit(32768);
  if (options.emit() == v1::EMIT_KIND_UNSPECIFIED)
    options.set_emit(v1::EMIT_KIND_OBJECT);
  return absl::OkStatus();
}

ArtifactKey artifactKey(std::string_view moduleDigest,
                        const v1::CompileOptions &options,
                        const std::string &compilerId,
                        const std::string &tenant) {
  ArtifactKey key;
  auto add = [&](const std::string &name, const std::string &value) {
    key.parts.emplace_back().set_name(name);
    key.parts.back().set_value(value);
  };
  add("module", toHex(moduleDigest));
  add("compiler", compilerId);
  add("namespace", tenant);
  const google::protobuf::Descriptor &type = *options.GetDescriptor();
  for (int i = 0; i < type.field_count(); ++i)
    add(type.field(i)->name(), printField(options, type.field(i)));

  std::vector<std::string_view> fields = {"kiln artifact 1"};
  for (const v1::KeyPart &part : key.parts)
    fields.insert(fields.end(), {part.name(), part.value()});
  key.hash = toHex(hashFields(fields));
  return key;
}

std::string kernelKey(std::string_view key, std::string_view compilerId,
                      std::string_view tenant) {
  return toHex(hashFields({"kiln kernel 1", key, compilerId, tenant}));
}

} // namespace kiln
