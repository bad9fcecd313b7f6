#ifndef KILN_SERVER_TELEMETRY_LOG_H
#define KILN_SERVER_TELEMETRY_LOG_H

// The server's log, on standard error: one line of `name=value` pairs for each
// event. Thread-safe. No module's text and no secret may enter it.

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace kiln {

enum class LogLevel { Info, Warning, Error };

using LogField = std::pair<std::string_view, std::string>;

/// Drops events below `level`. Call it before any thread starts.
void startLog(LogLevel level);

/// Leaves out empty values, and quotes those that could forge a field or line.
void logEvent(LogLevel level, std::string_view event,
              std::initializer_list<LogField> fields = {});

} // namespace kiln

#endif // KILN_SERVER_TELEMETRY_LOG_H
