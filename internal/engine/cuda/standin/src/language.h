// What a kernel source needs in order to compile as host C++: CUDA's built-ins, and the PTX wrappers of real.cuh.
#pragma once
#include <math.h>

#include <utility>

#include "threads.h"

#define STANDIN
#define KERNEL void
#define ROOMY_KERNEL(blocks) void
#define __device__
#define __forceinline__ inline
#define __shared__ static __attribute__((section("standin_shared"))) // filled with NaN before each block
#define threadIdx (standin::thread->index)
#define blockIdx standin::block_index
#define gridDim standin::grid_size

namespace {

struct alignas(16) float4 {
  float x, y, z, w;
};

struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

inline int min(int a, int b) { return a < b ? a : b; }
inline int max(int a, int b) { return a > b ? a : b; }
template <class T> T __ldcg(const T *from) { return *from; }
inline int __ffs(unsigned x) { return __builtin_ffs(x); }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline float __uint_as_float(uint32_t bits) { return standin::from_bits(bits); }
#define __expf expf
#define __logf logf
// The card's fast division gives 0 for a divisor beyond 2^126.
inline float __fdividef(float a, float b) { return fabsf(b) > 0x1p126f ? a * 0 : a / b; }

// One host thread runs every fiber, so memory needs no fence and no lock.
inline void __threadfence() {}
inline unsigned atomicInc(unsigned *at, unsigned most) { return std::exchange(*at, *at >= most ? 0 : *at + 1); }

inline void __syncthreads() { standin::wait(standin::block_barrier); }

inline int __syncthreads_or(int vote) {
  static unsigned raised[2];
  unsigned round = standin::block_barrier.generation;
  if (vote) raised[round & 1] = round + 1;
  __syncthreads();
  return raised[round & 1] == round + 1;
}

inline int own_lane() { return threadIdx.x % 32; }
inline int exchange_turn() { return standin::thread->warp->barrier.generation & 1; }

// exchange gives every lane's value to all.
template <class T> auto &exchange(unsigned mask, T value) {
  if (mask != 0xffffffffu) standin::fault("the stand-in exchanges only among whole warps");
  auto &words = standin::thread->warp->words[exchange_turn()];
  memcpy(words[own_lane()], &value, sizeof value);
  standin::wait(standin::thread->warp->barrier);
  return words;
}

inline float __shfl_xor_sync(unsigned mask, float value, int bits) {
  return standin::from_bits(exchange(mask, value)[own_lane() ^ bits][0]);
}

inline float __shfl_sync(unsigned mask, float value, int lane) {
  return standin::from_bits(exchange(mask, value)[lane][0]);
}

inline unsigned __ballot_sync(unsigned mask, bool vote) {
  auto &words = exchange(mask, (uint32_t)vote);
  unsigned votes = 0;
  for (int lane = 0; lane < 32; lane++) votes |= words[lane][0] << lane;
  return votes;
}

#if defined(BF16)
inline float widen(uint16_t bits) { return standin::from_bf16(bits); }
inline uint32_t pack(float low, float high) { return standin::to_bf16(low) | (uint32_t)standin::to_bf16(high) << 16; }
#elif defined(FP16)
inline float widen(uint16_t bits) { return standin::from_fp16(bits); }
inline uint32_t pack(float low, float high) { return standin::to_fp16(low) | (uint32_t)standin::to_fp16(high) << 16; }
#endif

#ifdef HEAD
// The layouts are those of the PTX manual: "Matrix Fragments for mma.m16n8k16 with floating point type", and
// "movmatrix".
inline void mma(float (&c)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]) {
  standin::Warp &warp = *standin::thread->warp;
  auto &words = warp.words[exchange_turn()];
  auto &product = warp.product[exchange_turn()];
  memcpy(words[own_lane()], a, sizeof a), memcpy(words[own_lane()] + 4, b, sizeof b);
  if (warp.barrier.arrived == 31) { // the last lane to arrive multiplies
    float left[16][16], right[16][8];
    for (int lane = 0; lane < 32; lane++) {
      int group = lane / 4, pair = lane % 4 * 2;
      auto element = [&](int i) { return widen(words[lane][i / 2] >> i % 2 * 16); };
      for (int i = 0; i < 8; i++) left[group + (i & 2 ? 8 : 0)][pair + (i & 1) + (i >= 4 ? 8 : 0)] = element(i);
      for (int i = 0; i < 4; i++) right[pair + (i & 1) + (i >= 2 ? 8 : 0)][group] = element(8 + i);
    }
    memset(product, 0, sizeof product);
    for (int i = 0; i < 16; i++)
      for (int k = 0; k < 16; k++)
        for (int j = 0; j < 8; j++) product[i][j] += left[i][k] * right[k][j];
  }
  standin::wait(warp.barrier);
  for (int i = 0; i < 4; i++) c[i] += product[own_lane() / 4 + i / 2 * 8][own_lane() % 4 * 2 + i % 2];
}

inline uint32_t transposed(uint32_t pair) {
  auto &words = exchange(0xffffffffu, pair);
  auto element = [&](int row, int col) { return words[4 * row + col / 2][0] >> col % 2 * 16 & 0xffff; };
  int row = own_lane() / 4, col = own_lane() % 4 * 2;
  return element(col, row) | element(col + 1, row) << 16;
}
#endif

template <class T> T argument(const uint64_t &word) {
  T value;
  memcpy(&value, &word, sizeof value);
  return value;
}

template <auto kernel, class... Parameters, size_t... I> void call(const uint64_t *words, std::index_sequence<I...>) {
  kernel(argument<Parameters>(words[I])...);
}

template <auto kernel, class... Parameters> bool enrol(const char *name, void (*)(Parameters...)) {
  auto entry = [](const uint64_t *words) {
    call<kernel, Parameters...>(words, std::index_sequence_for<Parameters...>{});
  };
  standin::kernels().push_back({MODULE, name, THREADS, {sizeof(Parameters)...}, entry});
  return true;
}

} // namespace

#define ENROL(kernel) static bool enrolled_##kernel = enrol<kernel>(#kernel, kernel);
