// Any bytes decode safely; any entry comes back whole, and never after a flip.

#include "server/cache/Entry.h"

#include <fuzzer/FuzzedDataProvider.h>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  using namespace kiln;
  decodeEntry("key", Blob::borrow({reinterpret_cast<const char *>(data), size}))
      .IgnoreError();

  FuzzedDataProvider input(data, size);
  std::string key = input.ConsumeRandomLengthString(),
              payload = input.ConsumeRandomLengthString(),
              metadata = input.ConsumeRandomLengthString();
  std::string bytes =
      payload + encodeEntry(key, {Blob(payload), metadata})->tail;
  absl::StatusOr<Entry> entry = decodeEntry(key, Blob(bytes));
  if (!entry.ok() || *entry->payload.read() != payload ||
      entry->metadata != metadata)
    abort();

  bytes[input.ConsumeIntegralInRange<size_t>(0, bytes.size() - 1)] ^=
      input.ConsumeIntegralInRange<char>(1, 127);
  if (decodeEntry(key, Blob(bytes)).ok())
    abort();
  return 0;
}
