// Whatever a worker writes, kilnd gets exactly the frames in it, or an error.

#include "ipc/worker.pb.h"
#include "proto/UnixSocket.h"

#include <sys/socket.h>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  using namespace kiln;
  std::string_view sent(reinterpret_cast<const char *>(data), size);
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
    abort();
  Descriptor reader(ends[0]);
  if (Descriptor writer(ends[1]); !writeAll(writer.get(), sent).ok())
    abort();

  google::protobuf::LogSilencer silencer;
  for (absl::StatusOr<Frame> frame;
       (frame = receiveFrame(reader.get())).ok();) {
    sent.remove_prefix(sizeof(uint32_t));
    if (!sent.starts_with(frame->bytes) || frame->file)
      abort();
    sent.remove_prefix(frame->bytes.size());
    worker::FromWorker().ParseFromString(frame->bytes);
  }
  return 0;
}
