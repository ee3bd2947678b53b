// The card, its context and its modules.
#include <regex>
#include <utility>

#include "driver.h"
#include "threads.h"

namespace standin {
std::recursive_mutex lock;
thread_local CUcontext context;
std::map<std::string, double> counts;

long setting(const char *name, long otherwise) {
  const char *value = getenv((std::string("STANDIN_") + name).c_str());
  return value && *value ? atol(value) : otherwise;
}
} // namespace standin

using namespace standin;

struct CUmod_st {
  std::string ptx;
};

static bool started;

EXPORT double standin_count(const char *name) {
  std::lock_guard guard(lock);
  return counts[name];
}

EXPORT CUresult cuInit(unsigned) {
  std::lock_guard guard(lock);
  if (setting("DEVICES", 1) == 0) return CUDA_ERROR_NO_DEVICE;
  start_threads(), started = true;
  return CUDA_SUCCESS;
}

EXPORT CUresult cuDriverGetVersion(int *version) { return *version = driver_version(), CUDA_SUCCESS; }

EXPORT CUresult cuGetErrorName(CUresult, const char **name) { return *name = "(in the stand-in)", CUDA_SUCCESS; }

EXPORT CUresult cuDeviceGetCount(int *count) {
  return *count = setting("DEVICES", 1), started ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

EXPORT CUresult cuDeviceGetName(char *name, int size, CUdevice) {
  return snprintf(name, size, "stand-in"), CUDA_SUCCESS;
}

EXPORT CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice) {
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return *value = capability() / 10, CUDA_SUCCESS;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return *value = capability() % 10, CUDA_SUCCESS;
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return *value = 2, CUDA_SUCCESS; // so that small cases stride
  default: return refuse(CUDA_ERROR_NOT_SUPPORTED, "the stand-in lacks attribute " + std::to_string(attribute));
  }
}

// A context is its card's number, counted from 1.
EXPORT CUresult cuDevicePrimaryCtxRetain(CUcontext *made, CUdevice card) {
  return *made = (CUcontext)size_t(card + 1), started ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

EXPORT CUresult cuCtxSetCurrent(CUcontext chosen) { return context = chosen, CUDA_SUCCESS; }

EXPORT CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  ENTER;
  std::string ptx = (const char *)image;
  size_t target = ptx.find(".target sm_");
  if (target == ptx.npos || atoi(&ptx[target + 11]) > capability())
    return refuse(CUDA_ERROR_INVALID_PTX, "the PTX is for a newer card");
  *module = new CUmod_st{ptx}, counts["compiled bytes"] += ptx.size();
  return CUDA_SUCCESS;
}

// The kernel that runs is the host's build of the source, but it must be in the PTX with the same parameters.
EXPORT CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  ENTER;
  const std::string &ptx = module->ptx;
  size_t entry = ptx.find(std::string(".entry ") + name + "(");
  for (Kernel &kernel : kernels()) {
    if (entry == ptx.npos || kernel.name != name || ptx.rfind("// " + kernel.module + "\n", 0) != 0) continue;
    static const std::regex parameter(R"(\.param \.[usfb](\d+))");
    std::vector<size_t> sizes;
    for (std::sregex_iterator i(ptx.begin() + entry, ptx.begin() + ptx.find(')', entry), parameter), end; i != end; ++i)
      sizes.push_back(std::stoi((*i)[1]) / 8);
    *function = (CUfunction)&kernel;
    return sizes == kernel.parameter_sizes
               ? CUDA_SUCCESS
               : refuse(CUDA_ERROR_INVALID_PTX, kernel.name + " has other parameters in the PTX");
  }
  return CUDA_ERROR_NOT_FOUND;
}

EXPORT CUresult cuLaunchKernel(CUfunction function, unsigned x, unsigned y, unsigned z, unsigned block_x,
                               unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream,
                               void **parameters, void **) {
  ENTER;
  const Kernel *kernel = (Kernel *)function;
  if (!kernel) return refuse(CUDA_ERROR_INVALID_HANDLE, "a launch of no function");
  if (x == 0 || x > INT32_MAX || y == 0 || y > 65535)
    return refuse(CUDA_ERROR_INVALID_VALUE, kernel->name + " has an impossible grid");
  if (z != 1 || block_x != kernel->threads || block_y != 1 || block_z != 1 || shared_bytes)
    return refuse(CUDA_ERROR_INVALID_VALUE, kernel->name + " was not built for this launch");
  std::vector<uint64_t> arguments(kernel->parameter_sizes.size());
  for (size_t i = 0; i < arguments.size(); i++) memcpy(&arguments[i], parameters[i], kernel->parameter_sizes[i]);
  counts["direct launches"]++;
  return enqueue(stream, [=] {
    counts["kernels"]++;
    CUresult result = count_only() ? CUDA_SUCCESS : (CUresult)run_grid(*kernel, {x, y, 1}, arguments.data());
    counts["kernel bytes"] += std::exchange(kernel_bytes, 0);
    return result;
  });
}
