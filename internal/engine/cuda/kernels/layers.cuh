// Element-wise kernels, and the sums over rows that make the gradients of biases and gains.
#pragma once
#include "threads.cuh"

#define DROPOUT_PARAMETERS const int *keys, u32 site, u32 threshold, float keep_scale
#define DROPOUT keys, site, threshold, keep_scale

DEV u32 mix(u32 x) {
  x = (x ^ x >> 16) * MIX_FIRST;
  return (x ^ x >> 15) * MIX_SECOND;
}

DEV Vec dropped(Vec x, int row, int col, DROPOUT_PARAMETERS) {
  if (!keys) return x;
  u32 seed = mix(keys[row] ^ mix(site + 1));
  EACH_LANE(i) x.at[i] = mix(seed + (u32)(col + i) * COLUMN_STRIDE) >> 1 >= threshold ? x.at[i] * keep_scale : 0;
  return x;
}

DEV Vec through_function(Vec dy, Vec y, int function) {
  return function == RELU ? where_positive(y, dy) : dy * (1 - y * y);
}

// sum computes y = a + b. A null term is zero, so it also copies and clears.
KERNEL sum(const int *count, int rows, int cols, int floats, const void *a, const void *b, void *y) {
  Place p = place(count, rows, cols);
  if (!p.inside) return;
  Vec first = p.live && a ? load_either(a, p.at, floats) : Vec(),
      second = p.live && b ? load_either(b, p.at, floats) : Vec();
  store_either(y, p.at, floats, first + second);
}

// finish_product does what a product's epilogue could not.
KERNEL finish_product(const int *count, int rows, int cols, const void *product, int floats, int stride,
                      const float *bias, int function, int accumulate, real *y) {
  Place p = place(count, rows, cols);
  if (!p.inside) return;
  Vec x = p.live ? load_either(product, (i64)p.row * stride + p.col, floats) : Vec();
  if (bias) x = x + p.get(bias + p.col);
  if (accumulate) x = x + p.get(y + p.at);
  store(y + p.at, function == RELU ? where_positive(x, x) : function == TANH ? hyperbolic(x) : x);
}

KERNEL function_grad(const int *count, int rows, int cols, const real *y, const real *dy, int function, real *dx) {
  Place p = place(count, rows, cols);
  if (p.inside) store(dx + p.at, through_function(p.get(dy + p.at), p.get(y + p.at), function));
}

DEV Vec residual_at(const real *x, const real *branch, int row, int col, int cols, DROPOUT_PARAMETERS) {
  i64 at = (i64)row * cols + col;
  Vec stream = x ? load(x + at) : Vec();
  return stream + dropped(load(branch + at), row, col, DROPOUT);
}

// Given a term, residual also computes both = term + y.
KERNEL residual(const int *count, int rows, int cols, const real *x, const real *branch, DROPOUT_PARAMETERS, real *y,
                const real *term, real *both) {
  Place p = place(count, rows, cols);
  if (!p.inside) return;
  Vec other = term ? p.get(term + p.at) : Vec(),
      v = p.live ? residual_at(x, branch, p.row, p.col, cols, DROPOUT) : Vec();
  store(y + p.at, v);
  if (term) store(both + p.at, other + v);
}

// A sum over rows gives each block a strip of STRIP Vecs and every chunks-th band of its rows.
constexpr int BAND = THREADS / STRIP;

struct Strip {
  int index, chunk, chunks;
  __device__ __forceinline__ int first_row() const { return chunk * BAND + threadIdx.x / STRIP; }
  __device__ __forceinline__ int row_step() const { return chunks * BAND; }
  __device__ __forceinline__ int col() const { return (index * STRIP + threadIdx.x % STRIP) * LANES; }
};

// add_up_strip totals the threads' sums. Partials are [strips, chunks, STRIP * LANES].
DEV void add_up_strip(Strip s, Vec sum, int cols, float *partials, u32 *tickets, float *out, int accumulate) {
  constexpr int WIDTH = STRIP * LANES;
  volatile float *mine = partials + (i64)s.index * s.chunks * WIDTH;
  float partial = column_total(sum, STRIP);
  if (threadIdx.x < WIDTH) mine[s.chunk * WIDTH + threadIdx.x] = partial;
  if (!finishes_last(tickets + s.index, s.chunks)) return;
  sum = Vec();
  for (int at = threadIdx.x * LANES; at < s.chunks * WIDTH; at += THREADS * LANES)
    EACH_LANE(i) sum.at[i] += mine[at + i];
  float whole = column_total(sum, STRIP);
  int col = s.index * WIDTH + threadIdx.x;
  if (threadIdx.x < WIDTH && col < cols) out[col] = whole + (accumulate ? out[col] : 0);
}

// column_sum adds up the rows of x. Given dx, it first takes x back through a function whose result
// was y, or through dropout, and stores that in dx.
KERNEL column_sum(const int *count, int rows, int cols, const void *x, int floats, const real *y, int function,
                  DROPOUT_PARAMETERS, real *dx, float *partials, u32 *tickets, float *out, int out_cols,
                  int accumulate) {
  Strip s = {(int)blockIdx.x, (int)blockIdx.y, (int)gridDim.y};
  int live = real_rows(count, rows), col = s.col();
  Vec sum;
  for (int row = s.first_row(); col < cols && row < (dx ? rows : live); row += s.row_step()) {
    i64 at = (i64)row * cols + col;
    Vec v;
    if (row < live) {
      Vec result = y ? load(y + at) : Vec();
      v = dropped(load_either(x, at, floats), row, col, DROPOUT);
      if (y) v = through_function(v, result, function);
    }
    if (dx) store(dx + at, v);
    sum = sum + v;
  }
  add_up_strip(s, sum, out_cols, partials, tickets, out, accumulate);
}

// norm gives each warp a row of x. Given a branch, it first computes x = stream + dropout(branch).
KERNEL norm(const int *count, int rows, int cols, const real *stream, const real *branch, DROPOUT_PARAMETERS, real *x,
            const float *gain, const float *bias, real *y, float *stats) {
  int row = blockIdx.x * WARPS + warp();
  if (row >= rows) return;
  x += (i64)row * cols, y += (i64)row * cols;
  if (row >= real_rows(count, rows)) {
    EACH_VEC_OF_WARP(col, cols) {
      if (branch) store(x + col, Vec());
      store(y + col, Vec());
    }
    return;
  }
  // One pass finds the mean and the variance. A lane measures from its own first value, so that little cancels.
  float origin = 0, seen = 0, sum = 0, squares = 0;
  EACH_VEC_OF_WARP(col, cols) {
    Vec v = branch ? rounded(residual_at(stream, branch, row, col, cols, DROPOUT)) : load(x + col);
    if (branch) store(x + col, v);
    if (seen == 0) origin = v.at[0];
    v = v - origin;
    seen += LANES, sum += total(v), squares += total(v * v);
  }
  float mean = lanes_sum(sum + seen * origin) / cols, offset = origin - mean;
  float scale = rsqrtf(lanes_sum(squares + offset * (2 * sum + seen * offset)) / cols + NORM_EPSILON);
  EACH_VEC_OF_WARP(col, cols) store(y + col, (load(x + col) - mean) * scale * load(gain + col) + load(bias + col));
  if (stats && lane() == 0) stats[2 * row] = mean, stats[2 * row + 1] = scale;
}

DEV Vec normalised(const real *x, const float *stats, int row, int col, int cols) {
  return (load(x + (i64)row * cols + col) - stats[2 * row]) * stats[2 * row + 1];
}

DEV void norm_grad_row(int row, int cols, const real *x, const float *gain, const float *stats, const real *dy,
                       real *dx, int accumulate) {
  dy += (i64)row * cols, dx += (i64)row * cols;
  float sum = 0, dot = 0;
  EACH_VEC_OF_WARP(col, cols) {
    Vec dn = load(dy + col) * load(gain + col);
    sum += total(dn), dot += total(dn * normalised(x, stats, row, col, cols));
  }
  sum = lanes_sum(sum) / cols, dot = lanes_sum(dot) / cols;
  EACH_VEC_OF_WARP(col, cols) {
    Vec before = accumulate ? load(dx + col) : Vec(), dn = load(dy + col) * load(gain + col);
    store(dx + col, before + (dn - sum - normalised(x, stats, row, col, cols) * dot) * stats[2 * row + 1]);
  }
}

// norm_grad is two jobs in one launch: strips * chunks blocks for dgain and dbias, and then a warp for
// each row of dx.
KERNEL norm_grad(const int *count, int rows, int cols, const real *x, const float *gain, const float *stats,
                 const real *dy, int strips, int chunks, float *partials, u32 *tickets, real *dx, int add_dx,
                 float *dgain, int add_dgain, float *dbias, int add_dbias) {
  int live = real_rows(count, rows), block = blockIdx.x, job = strips * chunks;
  if (block >= job) {
    int row = (block - job) * WARPS + warp();
    if (row < live) norm_grad_row(row, cols, x, gain, stats, dy, dx, add_dx);
    else if (row < rows) EACH_VEC_OF_WARP(col, cols) store(dx + (i64)row * cols + col, Vec());
    return;
  }
  Strip s = {block % strips, block / strips, chunks};
  Vec of_gain, of_bias;
  for (int row = s.first_row(), col = s.col(); col < cols && row < live; row += s.row_step()) {
    Vec d = load(dy + (i64)row * cols + col);
    of_gain = of_gain + d * normalised(x, stats, row, col, cols), of_bias = of_bias + d;
  }
  add_up_strip(s, of_gain, cols, partials, tickets, dgain, add_dgain);
  add_up_strip(s, of_bias, cols, partials + job * STRIP * LANES, tickets + strips, dbias, add_dbias);
}
