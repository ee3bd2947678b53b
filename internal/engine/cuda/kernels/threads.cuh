// How threads find their work, and how they add up their results in a fixed order.
//
// A kernel over rows takes `count` and `rows`. Rows is the bucket that the launch covers, and count
// points at the number of real ones; it is null if all are. The others are padding, which must be
// left finite in a value and zero in a gradient, because products run over the whole bucket.
#pragma once
#include "real.cuh"

constexpr int WARPS = THREADS / 32;
constexpr u32 WHOLE_WARP = 0xffffffffu;

DEV int warp() { return threadIdx.x / 32; }
DEV int lane() { return threadIdx.x % 32; }
DEV int real_rows(const int *count, int rows) { return count ? *count : rows; }

// Place is the Vec of a thread, in a launch with one thread for each.
struct Place {
  int row, col;
  i64 at;
  bool inside, live; // within the bucket; within the real rows

  // get returns zero for a padding row.
  template <class T> __device__ __forceinline__ Vec get(const T *from) const { return live ? load(from) : Vec(); }
};

DEV Place place(const int *count, int rows, int cols) {
  u32 index = blockIdx.x * THREADS + threadIdx.x, across = cols / LANES;
  int row = index / across, col = (index - row * across) * LANES;
  return {row, col, (i64)index * LANES, row < rows, row < real_rows(count, rows)};
}

#define EACH_VEC_OF_WARP(col, cols) for (int col = lane() * LANES; col < cols; col += 32 * LANES)

// Step is the rows that time-major tensors have for one step of a loop. An empty one follows the last.
struct Step {
  int first, count;
};

// zero_padding has the whole grid zero the first cols columns of the padding rows.
DEV void zero_padding(real *x, const int *count, int rows, int cols, int stride) {
  int first = real_rows(count, rows), across = cols / LANES;
  int thread = (blockIdx.y * gridDim.x + blockIdx.x) * THREADS + threadIdx.x;
  for (int i = thread; i < (rows - first) * across; i += gridDim.x * gridDim.y * THREADS)
    store(x + (i64)(first + i / across) * stride + i % across * LANES, Vec());
}

// lanes_sum and lanes_max combine the lanes whose numbers differ only in the bits from low up to high.
DEV float lanes_sum(float v, int low = 1, int high = 32) {
  for (int bit = low; bit < high; bit *= 2) v += __shfl_xor_sync(WHOLE_WARP, v, bit);
  return v;
}

DEV float lanes_max(float v, int low = 1, int high = 32) {
  for (int bit = low; bit < high; bit *= 2) v = fmaxf(v, __shfl_xor_sync(WHOLE_WARP, v, bit));
  return v;
}

// of_warp gives each lane the value of warp lane % WARPS.
DEV float of_warp(float v) {
  __shared__ float values[WARPS];
  __syncthreads();
  if (lane() == 0) values[warp()] = v;
  __syncthreads();
  return values[lane() % WARPS];
}

DEV float block_sum(float v) { return lanes_sum(of_warp(lanes_sum(v)), 1, WARPS); }
DEV float block_max(float v) { return lanes_max(of_warp(lanes_max(v)), 1, WARPS); }

// column_total sees the block as rows of `across` threads. Thread i < across * LANES gets the sum of column i.
DEV float column_total(Vec v, int across) {
  __shared__ float4 cells[THREADS * LANES / 4];
  __syncthreads();
  store((float *)cells + threadIdx.x * LANES, v);
  __syncthreads();
  float sum = 0;
  if (threadIdx.x < across * LANES)
    for (int i = threadIdx.x; i < THREADS * LANES; i += across * LANES) sum += ((float *)cells)[i];
  return sum;
}

// finishes_last is true in the last of `blocks` blocks to call it, which may then read what they wrote
// through a volatile pointer, __ldcg or load_fresh. It leaves the ticket at zero.
DEV bool finishes_last(u32 *ticket, int blocks) {
  __threadfence();
  __syncthreads();
  bool last = __syncthreads_or(threadIdx.x == 0 && atomicInc(ticket, blocks - 1) == blocks - 1);
  if (last) __threadfence();
  return last;
}

// load_fresh reads past the processor's own cache.
DEV Vec load_fresh(const float *from) {
  Vec v;
#if LANES == 1
  v.at[0] = __ldcg(from);
#else
  UNROLLED for (int i = 0; i < LANES; i += 4) {
    float4 four = __ldcg((const float4 *)(from + i));
    v.at[i] = four.x, v.at[i + 1] = four.y, v.at[i + 2] = four.z, v.at[i + 3] = four.w;
  }
#endif
  return v;
}

// sum_of_blocks adds up values that other blocks wrote; see finishes_last.
DEV float sum_of_blocks(const volatile float *values, int count) {
  float sum = 0;
  for (int i = threadIdx.x; i < count; i += THREADS) sum += values[i];
  return block_sum(sum);
}

// Exponentials sums exp(x - largest) as the x arrive.
struct Exponentials {
  float largest = -1e30f, sum = 0;

  // raise makes room for x, and returns the factor on all that was summed so far.
  __device__ __forceinline__ float raise(float x) {
    float before = largest;
    largest = fmaxf(largest, x);
    float factor = __expf(before - largest);
    sum *= factor;
    return factor;
  }

  // add returns exp(x - largest), for an x that there is room for.
  __device__ __forceinline__ float add(float x) {
    float term = __expf(x - largest);
    sum += term;
    return term;
  }

  __device__ __forceinline__ float logarithm() const { return largest + __logf(sum); }
};

DEV float block_logarithm(Exponentials e) {
  e.raise(block_max(e.largest));
  e.sum = block_sum(e.sum);
  return e.logarithm();
}

// raise_for makes room for all of x, and returns the factor on what was summed so far.
DEV float raise_for(Exponentials &e, Vec x) {
  float largest = x.at[0];
  EACH_LANE(i) largest = fmaxf(largest, x.at[i]);
  return e.raise(largest);
}

// add_all returns the terms of an x that there is room for.
DEV Vec add_all(Exponentials &e, Vec x) {
  EACH_LANE(i) x.at[i] = e.add(x.at[i]);
  return x;
}
