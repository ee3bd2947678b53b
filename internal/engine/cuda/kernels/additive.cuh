// The attention of recurrent models. The blocks (row, y) share a row's keys, and the last to finish
// combines their partial sums.
#pragma once
#include "threads.cuh"

#define ADDITIVE_PARAMETERS                                                                                 \
  int cols, const real *queries, const real *keys, const real *values, int value_cols, const float *vector, \
      const int *spans, int longest, float *weights

// Partials and logarithms are scratch, with a part for each block.
#define SHARING_PARAMETERS float *partials, float *logarithms, u32 *tickets

#define EACH_VEC_OF_BLOCK(col, cols) for (int col = threadIdx.x * LANES; col < cols; col += THREADS * LANES)

// KeyShare is a block's part of the span of a row. A short span leaves the later blocks none.
struct KeyShare {
  i64 first; // of the span
  int length, from, to, blocks;
};

DEV KeyShare key_share(const int *span) {
  int length = span[1], each = (length + gridDim.y * WARPS - 1) / (gridDim.y * WARPS) * WARPS, from = blockIdx.y * each;
  return {span[0], length, from, min(length, from + each), (length + each - 1) / each};
}

DEV float logarithm_of(const volatile float *scores, int from, int to) {
  Exponentials e;
  for (int j = from + threadIdx.x; j < to; j += THREADS) {
    float score = scores[j];
    e.raise(score), e.add(score);
  }
  return block_logarithm(e);
}

KERNEL additive_attention(const int *count, int rows, ADDITIVE_PARAMETERS, SHARING_PARAMETERS, real *y) {
  i64 row = blockIdx.x;
  queries += row * cols, weights += row * longest, y += row * value_cols;
  partials += row * gridDim.y * value_cols, logarithms += row * gridDim.y;
  if (row >= real_rows(count, rows)) {
    if (blockIdx.y == 0) EACH_VEC_OF_BLOCK(col, value_cols) store(y + col, Vec());
    return;
  }
  KeyShare s = key_share(spans + 2 * row);
  if (s.from >= s.to) return;
  keys += s.first * cols, values += s.first * value_cols;

  for (int j = s.from + warp(); j < s.to; j += WARPS) {
    float score = 0;
    EACH_VEC_OF_WARP(col, cols)
      score += total(load(vector + col) * hyperbolic(load(queries + col) + load(keys + (i64)j * cols + col)));
    score = lanes_sum(score);
    if (lane() == 0) weights[j] = score;
  }
  __syncthreads();
  float own = logarithm_of(weights, s.from, s.to);
  EACH_VEC_OF_BLOCK(col, value_cols) {
    Vec sum;
    for (int j = s.from; j < s.to; j++) sum = sum + __expf(weights[j] - own) * load(values + (i64)j * value_cols + col);
    store(partials + blockIdx.y * value_cols + col, sum);
  }
  if (threadIdx.x == 0) logarithms[blockIdx.y] = own;
  if (!finishes_last(tickets + row, s.blocks)) return;

  float whole = logarithm_of(logarithms, 0, s.blocks);
  EACH_VEC_OF_BLOCK(col, value_cols) {
    Vec sum;
    for (int b = 0; b < s.blocks; b++)
      sum = sum + __expf(__ldcg(logarithms + b) - whole) * load_fresh(partials + b * value_cols + col);
    store(y + col, sum);
  }
  for (int j = threadIdx.x; j < longest; j += THREADS)
    weights[j] = j < s.length ? __expf(__ldcg(weights + j) - whole) : 0;
}

// additive_attention_grad computes the gradients of the scores and of the query. With the weights w, their
// gradients d, and the slopes u of the scores, the latter is Σ w (d - mean) u. Only the last block knows
// the mean, so each leaves Σ w d u and Σ w u.
KERNEL additive_attention_grad(const int *count, int rows, ADDITIVE_PARAMETERS, SHARING_PARAMETERS, const real *dy,
                               float *dscores, real *dqueries) {
  i64 row = blockIdx.x;
  if (row >= real_rows(count, rows)) return;
  KeyShare s = key_share(spans + 2 * row);
  if (s.from >= s.to) return;
  keys += s.first * cols, values += s.first * value_cols, partials += row * gridDim.y * 2 * cols;
  queries += row * cols, dqueries += row * cols, dy += row * value_cols;
  weights += row * longest, dscores += row * longest;

  for (int j = s.from + warp(); j < s.to; j += WARPS) {
    float dweight = 0;
    EACH_VEC_OF_WARP(col, value_cols) dweight += total(load(dy + col) * load(values + (i64)j * value_cols + col));
    dweight = lanes_sum(dweight);
    if (lane() == 0) dscores[j] = dweight;
  }
  __syncthreads();
  EACH_VEC_OF_BLOCK(col, cols) {
    Vec query = load(queries + col), weighted, plain;
    for (int j = s.from; j < s.to; j++) {
      Vec t = hyperbolic(query + load(keys + (i64)j * cols + col)), slope = weights[j] * (1 - t * t);
      weighted = weighted + dscores[j] * slope, plain = plain + slope;
    }
    float *own = partials + blockIdx.y * 2 * cols + col;
    store(own, weighted), store(own + cols, plain);
  }
  if (!finishes_last(tickets + row, s.blocks)) return;

  float mean = 0;
  for (int j = threadIdx.x; j < s.length; j += THREADS) mean += weights[j] * __ldcg(dscores + j);
  mean = block_sum(mean);
  EACH_VEC_OF_BLOCK(col, cols) {
    Vec weighted, plain;
    for (int b = 0; b < s.blocks; b++) {
      const float *theirs = partials + b * 2 * cols + col;
      weighted = weighted + load_fresh(theirs), plain = plain + load_fresh(theirs + cols);
    }
    store(dqueries + col, (weighted - mean * plain) * load(vector + col));
  }
  for (int j = threadIdx.x; j < s.length; j += THREADS) dscores[j] = weights[j] * (__ldcg(dscores + j) - mean);
}

// additive_memory_grad follows a loop, and adds what all its steps give to the gradients of the keys and
// values. A block has 32 Vecs of every gridDim.y-th sentence, and a warp one key at a time. Each row of
// the grid leaves its share of the vector's gradient in dvectors, [gridDim.y, cols].
KERNEL additive_memory_grad(const Step *steps, ADDITIVE_PARAMETERS, const float *dscores, const real *dy, real *dkeys,
                            real *dvalues, float *dvectors) {
  int left = blockIdx.x * 32 * LANES, col = left + lane() * LANES;
  Vec dvector;
  for (int sentence = blockIdx.y; sentence < steps[0].count; sentence += gridDim.y)
    for (int j = warp(); j < spans[2 * sentence + 1]; j += WARPS) {
      i64 key_row = spans[2 * sentence] + j;
      Vec key = col < cols ? load(keys + key_row * cols + col) : Vec(), dkey, dvalue;
      for (const Step *step = steps; sentence < step->count; step++) {
        i64 row = step->first + sentence;
        if (col < value_cols) dvalue = dvalue + weights[row * longest + j] * load(dy + row * value_cols + col);
        if (col >= cols) continue;
        Vec t = hyperbolic(load(queries + row * cols + col) + key), dscore = dscores[row * longest + j];
        dkey = dkey + dscore * (1 - t * t), dvector = dvector + dscore * t;
      }
      real *to_key = dkeys + key_row * cols + col, *to_value = dvalues + key_row * value_cols + col;
      if (col < cols) store(to_key, load(to_key) + dkey * load(vector + col));
      if (col < value_cols) store(to_value, load(to_value) + dvalue);
    }
  float whole = column_total(dvector, 32);
  dvectors += (i64)blockIdx.y * cols + left;
  if (threadIdx.x < 32 * LANES && left + threadIdx.x < cols) dvectors[threadIdx.x] = whole;
}
