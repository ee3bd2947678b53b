// The loss. A block reads a row of logits once, and replaces it by its gradient.
#pragma once
#include "optimizer.cuh"
#include "threads.cuh"

// A block holds so much of its logits in shared memory between its two passes, and reads any more again.
// That is all of 16,000 pieces in half precision, or of twins of 8,000.
constexpr int HELD_BYTES = LANES == 1 ? 1 << 10 : 32 << 10;

DEV real *held_logits() {
  __shared__ uint4 held[HELD_BYTES / 16];
  return (real *)held;
}

// Logits is a row of them. Each thread reads only the Vecs that it has held itself.
struct Logits {
  real *row, *held;
  int held_cols;

  __device__ __forceinline__ Vec first_reading(int col) const {
    Vec x = load(row + col);
    if (col < held_cols) store(held + col, x);
    return x;
  }

  __device__ __forceinline__ Vec second_reading(int col) const {
    return col < held_cols ? load(held + col) : load(row + col);
  }
};

// within returns x, with another value beyond the end of the row.
DEV Vec within(Vec x, int col, int pieces, float beyond) {
  EACH_LANE(i) if (col + i >= pieces) x.at[i] = beyond;
  return x;
}

DEV Vec bias_at(const float *bias, int col, int pieces) {
  Vec b;
  if (bias) EACH_LANE(i) b.at[i] = col + i < pieces ? bias[col + i] : 0;
  return b;
}

// Prediction sums up a row: the logarithm of its normaliser, its label-smoothed loss, and the mean of
// the difference between the twins' logits under its probabilities.
struct Prediction {
  int target;
  float logarithm, loss, mean;
};

template <int TWINS>
DEV void predict(Prediction (&p)[TWINS], const Logits (&logits)[TWINS], const float *bias, int pieces,
                 float smoothing) {
  Exponentials e[TWINS];
  float sums[TWINS] = {}, means[TWINS] = {}, of_target[TWINS];
  UNROLLED for (int t = 0; t < TWINS; t++)
    of_target[t] = to_float(logits[t].row[p[t].target]) + (bias ? bias[p[t].target] : 0);
  for (int col = threadIdx.x * LANES; col < pieces; col += THREADS * LANES) {
    Vec x[TWINS], b = bias_at(bias, col, pieces);
    UNROLLED for (int t = 0; t < TWINS; t++) x[t] = within(logits[t].first_reading(col), col, pieces, 0);
    UNROLLED for (int t = 0; t < TWINS; t++) {
      Vec biased = within(x[t] + b, col, pieces, -INFINITE);
      float factor = raise_for(e[t], biased);
      Vec terms = add_all(e[t], biased);
      sums[t] += total(x[t] + b);
      if (TWINS == 2) means[t] = means[t] * factor + total(terms * (x[0] - x[TWINS - 1]));
    }
  }
  UNROLLED for (int t = 0; t < TWINS; t++) {
    p[t].logarithm = block_logarithm(e[t]);
    p[t].loss = p[t].logarithm - (1 - smoothing) * of_target[t] - smoothing / pieces * block_sum(sums[t]);
    if (TWINS == 2) p[t].mean = block_sum(means[t] * __expf(e[t].largest - p[t].logarithm));
  }
}

// cross_entropy_of gives a block TWINS rows of logits, from row first on, which lie stride apart. With
// differentiate it replaces them by their gradients. Weighted is scratch, a float for each block.
// For twins p and q with the difference d, the divergence is p·d - q·d, and its gradient p*(d - p·d) + p - q.
template <int TWINS>
DEV void cross_entropy_of(const int *count, int rows, int first, real *all_logits, int pieces, int stride,
                          const float *bias, const int *targets, const float *row_weights, float smoothing,
                          float consistency, const float *status, int differentiate, float *row_losses, float *weighted,
                          u32 *ticket, float *loss, int accumulate) {
  constexpr int HELD_COLS = HELD_BYTES / sizeof(real) / TWINS;
  int row = first + TWINS * blockIdx.x;
  bool live = row < real_rows(count, rows);
  float weight = live ? row_weights[row] : 0, total_loss = 0;
  Logits logits[TWINS];
  Prediction p[TWINS];
  UNROLLED for (int t = 0; t < TWINS; t++) {
    logits[t] = {all_logits + ((i64)TWINS * blockIdx.x + t) * stride, held_logits() + t * HELD_COLS, HELD_COLS};
    p[t] = {live ? targets[row + t] : 0, 0, 0, 0};
  }
  if (live) predict(p, logits, bias, pieces, smoothing);
  UNROLLED for (int t = 0; t < TWINS; t++) {
    float row_loss = p[t].loss + consistency / 2 * (p[0].mean - p[TWINS - 1].mean);
    total_loss += row_loss;
    if (threadIdx.x == 0 && row_losses && row + t < rows) row_losses[row + t] = row_loss;
  }
  if (threadIdx.x == 0) weighted[blockIdx.x] = weight * total_loss;
  if (finishes_last(ticket, gridDim.x)) {
    float sum = sum_of_blocks(weighted, gridDim.x);
    if (threadIdx.x == 0) *loss = sum + (accumulate ? *loss : 0);
  }
  if (!differentiate) return;
  weight *= status ? loss_scale(status) : 1;
  for (int col = threadIdx.x * LANES; col < pieces; col += THREADS * LANES) {
    Vec x[TWINS], own[TWINS], b = bias_at(bias, col, pieces);
    UNROLLED for (int t = 0; t < TWINS; t++) if (live) {
      x[t] = within(logits[t].second_reading(col), col, pieces, 0);
      own[t] = exponential(within(x[t] + b, col, pieces, -INFINITE) - p[t].logarithm);
    }
    UNROLLED for (int t = 0; t < TWINS; t++) {
      Vec gradient = own[t] - smoothing / pieces, surplus = x[0] - x[TWINS - 1] - p[t].mean;
      if (TWINS == 2)
        gradient = gradient + consistency * (own[t] * (t ? 0 - surplus : surplus) + own[t] - own[TWINS - 1 - t]);
      EACH_LANE(i) if (col + i == p[t].target) gradient.at[i] -= 1 - smoothing;
      if (row + t < rows) store(logits[t].row + col, live ? weight * gradient : Vec());
    }
  }
}

#define CROSS_ENTROPY(name, twins)                                                                            \
  KERNEL name(const int *count, int rows, int first, real *logits, int pieces, int stride, const float *bias, \
              const int *targets, const float *row_weights, float smoothing, float consistency,               \
              const float *status, int differentiate, float *row_losses, float *weighted, u32 *ticket,        \
              float *loss, int accumulate) {                                                                  \
    cross_entropy_of<twins>(count, rows, first, logits, pieces, stride, bias, targets, row_weights, smoothing, \
                            consistency, status, differentiate, row_losses, weighted, ticket, loss, accumulate); \
  }
CROSS_ENTROPY(cross_entropy, 1)
CROSS_ENTROPY(twin_cross_entropy, 2)
