#include "server/telemetry/Log.h"

#include <absl/strings/escaping.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

namespace kiln {
namespace {

spdlog::level::level_enum toSpdlog(LogLevel level) {
  return spdlog::level::level_enum(spdlog::level::info + int(level));
}

} // namespace

void startLog(LogLevel level) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("kilnd"));
  spdlog::set_pattern("time=%Y-%m-%dT%H:%M:%S.%eZ level=%l pid=%P %v",
                      spdlog::pattern_time_type::utc);
  spdlog::set_level(toSpdlog(level));
}

void logEvent(LogLevel level, std::string_view event,
              std::initializer_list<LogField> fields) {
  if (!spdlog::should_log(toSpdlog(level)))
    return;
  std::string line = "event=" + std::string(event);
  for (const auto &[name, value] : fields) {
    if (value.empty())
      continue;
    std::string escaped = absl::CHexEscape(value);
    const char *quote =
        escaped.find_first_of(" =\\") == escaped.npos ? "" : "\"";
    line.append(" ").append(name).append("=") += quote + escaped + quote;
  }
  spdlog::default_logger_raw()->log(toSpdlog(level),
                                    spdlog::string_view_t(line));
}

} // namespace kiln
