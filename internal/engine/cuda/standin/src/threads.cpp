#include "threads.h"

#include <cuda.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

#include <cstdio>
#include <random>

extern "C" char __start_standin_shared[], __stop_standin_shared[];

// switch_stacks saves the registers that a call preserves, and resumes another fiber.
extern "C" void switch_stacks(void **save, void *resume);
asm(".text; switch_stacks: push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15; mov %rsp, (%rdi);"
    "mov %rsi, %rsp; pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret");

namespace standin {

Thread *thread;
Index block_index, block_size, grid_size;
Barrier block_barrier;

std::vector<Kernel> &kernels() {
  static std::vector<Kernel> all;
  return all;
}

namespace {

constexpr size_t MOST_THREADS = 1024, PAGE = 4096, STACK = 17 * PAGE;

Thread threads[MOST_THREADS];
Warp warps[MOST_THREADS / 32];
char *stacks;
void *scheduler;
const Kernel *running;
const uint64_t *running_arguments;
sigjmp_buf on_fault;
struct sigaction host_handlers[NSIG];
__attribute__((tls_model("initial-exec"))) thread_local bool in_kernel;

void on_signal(int signal, siginfo_t *info, void *context) {
  if (!in_kernel) return host_handlers[signal].sa_sigaction(signal, info, context);
  // The kernels are compiled to trap on the first two.
  fault(signal == SIGILL   ? "misaligned access, or index outside an array"
        : signal == SIGFPE ? "division by zero"
                           : "access outside every allocation");
}

void release_if_complete(Barrier &b) {
  if (b.arrived >= b.expected) b.arrived = 0, b.generation++;
}

void fiber() {
  running->call(running_arguments);
  thread->done = true;
  block_barrier.expected--, release_if_complete(block_barrier); // a warp's barrier still expects the lane
  switch_stacks(&thread->stack, scheduler);
}

// run_warp runs a warp as far ahead of the others as it legally can, which exposes a missing barrier.
bool run_warp(int warp, bool backwards) {
  for (bool ever = false;; ever = true) {
    bool moved = false;
    for (int lane = 0; lane < 32; lane++) {
      thread = &threads[32 * warp + (backwards ? 31 - lane : lane)];
      if (thread->done || (thread->waiting && thread->waiting->generation == thread->generation)) continue;
      switch_stacks(&scheduler, thread->stack);
      moved = true;
    }
    if (!moved) return ever;
  }
}

void run_block(bool backwards) {
  int count = running->threads;
  memset(__start_standin_shared, 0xff, __stop_standin_shared - __start_standin_shared);
  block_barrier.arrived = 0, block_barrier.expected = count, block_barrier.generation++;
  for (unsigned i = 0; i < running->threads; i++) {
    void **top = (void **)(stacks + (i + 1) * STACK - i % 32 * 64) - 8; // staggered across the cache's sets
    top[6] = (void *)fiber, top[7] = nullptr;
    threads[i] = {{i, 0, 0}, &warps[i / 32], top};
    warps[i / 32].barrier = {0, 32, 0};
  }
  while (block_barrier.expected > 0) {
    bool moved = false;
    for (int w = 0; w < count / 32; w++) moved |= run_warp(backwards ? count / 32 - 1 - w : w, backwards);
    if (!moved) fault("deadlock: a barrier or a shuffle that not all threads reach");
  }
}

} // namespace

void start_threads() {
  if (stacks) return;
  stacks = (char *)mmap(nullptr, MOST_THREADS * STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (size_t i = 0; i < MOST_THREADS; i++) mprotect(stacks + i * STACK, PAGE, PROT_NONE);
  struct sigaction action = {};
  action.sa_sigaction = on_signal, action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigfillset(&action.sa_mask);
  for (int signal : {SIGSEGV, SIGILL, SIGFPE}) sigaction(signal, &action, &host_handlers[signal]);
}

void wait(Barrier &b) {
  thread->waiting = &b, thread->generation = b.generation;
  b.arrived++, release_if_complete(b);
  switch_stacks(&thread->stack, scheduler);
}

bool is_thread_memory(const void *at) {
  if (!in_kernel) return true;
  bool argument = at >= running_arguments && at < running_arguments + running->parameter_sizes.size();
  return argument || (at >= stacks && at < stacks + MOST_THREADS * STACK);
}

void fault(const char *why) {
  fprintf(stderr, "stand-in: %s of %s, block (%u, %u), thread %u: %s\n", running->name.c_str(), running->module.c_str(),
          block_index.x, block_index.y, thread->index.x, why);
  siglongjmp(on_fault, 1);
}

int run_grid(const Kernel &kernel, Index grid, const uint64_t *arguments) {
  // Launches run forwards or backwards by chance, so a result that depends on the order does not repeat.
  static std::mt19937 chance;
  const bool backwards = chance() & 1;
  running = &kernel, running_arguments = arguments, grid_size = grid, block_size = {kernel.threads, 1, 1};
  if (sigsetjmp(on_fault, 1)) {
    in_kernel = false;
    return CUDA_ERROR_ILLEGAL_ADDRESS;
  }
  in_kernel = true;
  for (size_t i = 0, blocks = (size_t)grid.x * grid.y; i < blocks; i++) {
    size_t at = backwards ? blocks - 1 - i : i;
    block_index = {unsigned(at % grid.x), unsigned(at / grid.x), 0};
    run_block(backwards);
  }
  in_kernel = false;
  return CUDA_SUCCESS;
}

} // namespace standin
