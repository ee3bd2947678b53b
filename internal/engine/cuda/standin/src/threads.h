// The stand-in's model of a launch: blocks run one after another, and each thread is a fiber.
#pragma once
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

namespace standin {

struct Index {
  unsigned x, y, z;
};

struct Barrier {
  int arrived, expected;
  unsigned generation;
};

struct Warp {
  Barrier barrier;
  // What the lanes exchange. Successive exchanges take turns, so that a fast lane spoils nothing.
  uint32_t words[2][32][6];
  float product[2][16][8];
};

struct Thread {
  Index index;
  Warp *warp;
  void *stack;
  Barrier *waiting;
  unsigned generation; // of the barrier, on arrival
  bool done;
};

struct Kernel {
  std::string module, name;
  unsigned threads;
  std::vector<size_t> parameter_sizes;
  void (*call)(const uint64_t *arguments);
};

extern Thread *thread;
extern Index block_index, block_size, grid_size;
extern Barrier block_barrier;

std::vector<Kernel> &kernels();
void start_threads();
// run_grid returns a CUresult.
int run_grid(const Kernel &, Index grid, const uint64_t *arguments);
void wait(Barrier &);
// is_thread_memory is true of a thread's stack and arguments, and of all memory outside a launch.
bool is_thread_memory(const void *at);
// fault ends the launch, as a trap does.
[[noreturn]] void fault(const char *why);

inline float from_bits(uint32_t bits) {
  float value;
  memcpy(&value, &bits, 4);
  return value;
}

inline float from_bf16(uint16_t bits) { return from_bits((uint32_t)bits << 16); }

inline uint16_t to_bf16(float value) {
  uint32_t bits;
  memcpy(&bits, &value, 4);
  return value != value ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

inline float from_fp16(uint16_t bits) {
  _Float16 value;
  memcpy(&value, &bits, 2);
  return value;
}

inline uint16_t to_fp16(float value) {
  _Float16 half = value;
  uint16_t bits;
  memcpy(&bits, &half, 2);
  return bits;
}

} // namespace standin
