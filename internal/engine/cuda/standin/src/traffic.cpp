// With STANDIN_TRAFFIC=1 at the build, the kernels are compiled as for the thread sanitizer, and the
// functions that it calls before each access count the bytes of the device's memory instead.
#include "driver.h"
#include "threads.h"

extern "C" char __ehdr_start[], _end[]; // this library, with the kernels' shared memory

size_t standin::kernel_bytes;

namespace {

void count(const void *at, size_t bytes) {
  bool in_library = at >= __ehdr_start && at < _end;
  if (!in_library && !standin::is_thread_memory(at)) standin::kernel_bytes += bytes;
}

} // namespace

#define HOOK extern "C" void
#define ACCESSES(bytes)                                                 \
  HOOK __tsan_read##bytes(void *at) { count(at, bytes); }               \
  HOOK __tsan_write##bytes(void *at) { count(at, bytes); }              \
  HOOK __tsan_unaligned_read##bytes(void *at) { count(at, bytes); }     \
  HOOK __tsan_unaligned_write##bytes(void *at) { count(at, bytes); }
ACCESSES(1) ACCESSES(2) ACCESSES(4) ACCESSES(8) ACCESSES(16)
HOOK __tsan_read_range(void *at, size_t bytes) { count(at, bytes); }
HOOK __tsan_write_range(void *at, size_t bytes) { count(at, bytes); }
HOOK __tsan_init() {}
