// Device memory is host memory between guard pages. It starts as NaN, and its addresses are never reused.
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "driver.h"

using namespace standin;

namespace {

constexpr size_t PAGE = 4096, GUARD = 1 << 20;

struct Allocation {
  size_t bytes;
  char *pages;
  size_t page_bytes;
  bool filled;
};
using Allocations = std::map<const char *, Allocation>;

Allocations on_device, pinned;

size_t capacity() { return setting("MEGABYTES", 1024) << 20; }

// allocate ends the memory within 16 bytes of a guard page.
char *allocate(Allocations &in, size_t bytes) {
  size_t page_bytes = (bytes + PAGE - 1) / PAGE * PAGE;
  char *pages =
      (char *)mmap(nullptr, page_bytes + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) +
      GUARD;
  mprotect(pages, page_bytes, PROT_READ | PROT_WRITE);
  char *start = pages + ((page_bytes - bytes) & ~size_t(15));
  // Large blocks are left untouched, and so cost nothing.
  bool filled = !count_only() && bytes < (8 << 20);
  if (filled) memset(pages, 0xff, page_bytes);
  in[start] = {bytes, pages, page_bytes, filled};
  counts["allocations"]++, counts["live allocations"]++;
  return start;
}

CUresult release(Allocations &in, const char *start) {
  auto found = in.find(start);
  if (found == in.end()) return refuse(CUDA_ERROR_INVALID_VALUE, "a free of memory that is not allocated");
  Allocation a = found->second;
  auto untouched = [](const char *from, const char *to) {
    return std::all_of(from, to, [](char c) { return c == -1; });
  };
  if (a.filled && !(untouched(a.pages, start) && untouched(start + a.bytes, a.pages + a.page_bytes))) {
    refuse(0, "something wrote just outside an allocation of " + std::to_string(a.bytes) + " bytes");
    abort(); // callers ignore the errors of a free
  }
  mmap(a.pages, a.page_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
  in.erase(found), counts["live allocations"]--;
  return CUDA_SUCCESS;
}

bool holds(const Allocations &in, const void *start, size_t bytes) {
  auto after = in.upper_bound((const char *)start);
  return after != in.begin() && (const char *)start + bytes <= std::prev(after)->first + std::prev(after)->second.bytes;
}

CUresult check_copy(const void *device, const void *host, size_t bytes) {
  if (!is_device_memory(device, bytes)) return refuse(CUDA_ERROR_INVALID_VALUE, "a copy outside every allocation");
  return is_pinned(host, bytes)
             ? CUDA_SUCCESS
             : refuse(CUDA_ERROR_INVALID_VALUE, "a copy with memory that is not pinned, which would wait");
}

} // namespace

size_t standin::available_memory() {
  size_t used = counts["graph bytes"];
  for (auto &[start, a] : on_device) used += a.bytes;
  return capacity() - std::min(used, capacity());
}

bool standin::is_device_memory(const void *start, size_t bytes) { return holds(on_device, start, bytes); }
bool standin::is_pinned(const void *start, size_t bytes) { return holds(pinned, start, bytes); }

EXPORT CUresult cuMemGetInfo(size_t *free, size_t *total) {
  ENTER;
  return *free = available_memory(), *total = capacity(), CUDA_SUCCESS;
}

EXPORT CUresult cuMemAlloc(CUdeviceptr *made, size_t bytes) {
  ENTER;
  if (bytes == 0) return refuse(CUDA_ERROR_INVALID_VALUE, "an allocation of nothing");
  if (bytes > available_memory()) return CUDA_ERROR_OUT_OF_MEMORY;
  return *made = (CUdeviceptr)allocate(on_device, bytes), CUDA_SUCCESS;
}

EXPORT CUresult cuMemAllocHost(void **made, size_t bytes) {
  ENTER;
  return *made = allocate(pinned, bytes), CUDA_SUCCESS;
}

// A free is not promised to wait for work that uses the memory, so here it does not.
EXPORT CUresult cuMemFree(CUdeviceptr start) {
  ENTER;
  return release(on_device, (char *)start);
}

EXPORT CUresult cuMemFreeHost(void *start) {
  ENTER;
  return release(pinned, (char *)start);
}

EXPORT CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
  ENTER;
  if (!is_device_memory((void *)to, bytes)) return refuse(CUDA_ERROR_INVALID_VALUE, "a fill outside every allocation");
  return enqueue(stream, [=] {
    // Dropping whole pages zeroes them without touching them.
    size_t head = std::min<size_t>(bytes, -to % PAGE), body = value ? 0 : (bytes - head) / PAGE * PAGE;
    memset((char *)to, value, head), madvise((char *)to + head, body, MADV_DONTNEED),
        memset((char *)to + head + body, value, bytes - head - body);
    return CUDA_SUCCESS;
  });
}

EXPORT CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
  ENTER;
  if (CUresult error = check_copy((void *)to, from, bytes)) return error;
  counts["uploads"]++, counts["uploaded bytes"] += bytes;
  return enqueue(stream, [=, promised = std::string((const char *)from, bytes)] {
    if (memcmp(from, promised.data(), bytes))
      return refuse(CUDA_ERROR_ILLEGAL_STATE, "pinned memory was reused before its copy ran");
    return memcpy((void *)to, from, bytes), CUDA_SUCCESS;
  });
}

EXPORT CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
  ENTER;
  if (CUresult error = check_copy((void *)from, to, bytes)) return error;
  counts["downloads"]++, counts["downloaded bytes"] += bytes;
  return enqueue(stream, [=] { return memcpy(to, (void *)from, bytes), CUDA_SUCCESS; });
}
