// The state that the stand-ins for the driver, cuBLASLt and NCCL share. All of it is guarded by one lock.
#pragma once
#include <cuda.h>

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#define EXPORT extern "C" __attribute__((visibility("default")))

namespace standin {

using Work = std::function<CUresult()>;

extern std::recursive_mutex lock;
extern thread_local CUcontext context;
// counts holds what has happened, by name, for standin_count.
extern std::map<std::string, double> counts;
// kernel_bytes is what the current launch has loaded and stored, if that is being counted.
extern size_t kernel_bytes;

// setting returns the number in the environment variable STANDIN_<name>.
long setting(const char *name, long otherwise);
// With STANDIN_COUNT_ONLY, nothing is computed or cleared, so that a large model's work can be counted.
inline bool count_only() { return setting("COUNT_ONLY", 0); }
inline int driver_version() { return setting("DRIVER", 12090); }
inline int capability() { return setting("CAPABILITY", 90); }

// refuse explains a call that the real driver would refuse, and returns the code.
template <class Code> Code refuse(Code code, const std::string &why) {
  fprintf(stderr, "stand-in: %s\n", why.c_str());
  return code;
}

size_t available_memory();
bool is_device_memory(const void *start, size_t bytes);
bool is_pinned(const void *start, size_t bytes);

// enqueue puts work on a stream, or into the graph that the stream is capturing. Work runs only when
// something waits for it, which is as late as a card could run it.
CUresult enqueue(CUstream, Work);
// end_of returns what runs a stream as far as it now reaches.
Work end_of(CUstream);
bool captures(CUstream);
bool any_stream_captures();
// finish_all runs all streams, as the calls that wait for the whole context do.
CUresult finish_all();

} // namespace standin

// ENTER begins every call that needs a context.
#define ENTER                           \
  std::lock_guard guard(standin::lock); \
  if (!standin::context)                \
  return standin::refuse(CUDA_ERROR_INVALID_CONTEXT, std::string(__func__) + " on a thread with no context")
