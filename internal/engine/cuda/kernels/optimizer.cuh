// The kernels of an update. Those that change weights keep their shadow in the working precision.
#pragma once
#include "threads.cuh"

#ifdef FP16
constexpr bool SCALES_LOSS = true;
#else
constexpr bool SCALES_LOSS = false;
#endif
constexpr int CLEAN_RUN_TO_GROW = 1000, LOWEST_BACKOFF = -8;

// loss_scale returns the power of two by which gradients are too large.
DEV float loss_scale(const float *status) {
  return SCALES_LOSS ? __uint_as_float((127 + FULL_BACKOFF - (int)status[STATUS_BACKOFF]) << 23) : 1;
}

DEV bool is_finite(float x) { return fabsf(x) < INFINITE; }

DEV void skip_update(float *status, bool overflowed) {
  status[STATUS_SCALE] = 0, status[STATUS_SKIPPED] += 1;
  if (SCALES_LOSS && overflowed && status[STATUS_BACKOFF] < FULL_BACKOFF) {
    status[STATUS_BACKOFF] += 1, status[STATUS_CLEAN_RUN] = 0;
    return;
  }
  status[STATUS_SKIP_RUN] += 1;
  status[STATUS_LONGEST_SKIP_RUN] = fmaxf(status[STATUS_LONGEST_SKIP_RUN], status[STATUS_SKIP_RUN]);
}

DEV void take_update(float *status, float scale, float loss) {
  status[STATUS_SCALE] = scale, status[STATUS_LOSS_SUM] += loss, status[STATUS_TAKEN] += 1, status[STATUS_SKIP_RUN] = 0;
  if (SCALES_LOSS && (status[STATUS_CLEAN_RUN] += 1) >= CLEAN_RUN_TO_GROW)
    status[STATUS_BACKOFF] = fmaxf(LOWEST_BACKOFF, status[STATUS_BACKOFF] - 1), status[STATUS_CLEAN_RUN] = 0;
}

#define EACH_VEC_OF_GRID(at, size) \
  for (i64 at = ((i64)blockIdx.x * THREADS + threadIdx.x) * LANES; at < size; at += (i64)gridDim.x * THREADS * LANES)

KERNEL clip(int size, const float *gradients, const float *loss, float max_norm, float *partials, u32 *ticket,
            float *status) {
  float unscale = 1 / loss_scale(status), squares = 0;
  EACH_VEC_OF_GRID(at, size) {
    Vec g = load(gradients + at) * unscale;
    squares += total(g * g);
  }
  squares = block_sum(squares);
  if (threadIdx.x == 0) partials[blockIdx.x] = squares;
  if (!finishes_last(ticket, gridDim.x)) return;
  float norm = sqrtf(sum_of_blocks(partials, gridDim.x));
  if (threadIdx.x != 0) return;
  status[STATUS_NORM] = norm;
  if (is_finite(norm + *loss))
    take_update(status, unscale * (max_norm > 0 && norm > max_norm ? max_norm / norm : 1), *loss);
  else skip_update(status, is_finite(*loss));
}

#define STEP_PARAMETERS \
  int size, const float *settings, const float *status, float *weights, real *shadow, float rate, float decay

DEV void store_weights(float *weights, real *shadow, i64 at, Vec w) {
  store(weights + at, w);
  if (shadow) store(shadow + at, w);
}

// step_along moves the weights along direction(at, scale), unless the update is skipped.
template <class Direction> DEV void step_along(Direction direction, STEP_PARAMETERS) {
  float scale = status[STATUS_SCALE];
  if (scale == 0) return;
  rate *= settings[SETTING_RATE];
  EACH_VEC_OF_GRID(at, size) {
    Vec w = load(weights + at);
    store_weights(weights, shadow, at, w * (1 - rate * decay) - rate * direction(at, scale));
  }
}
#define STEP size, settings, status, weights, shadow, rate, decay

KERNEL adam(STEP_PARAMETERS, const float *gradients, float *first, float *second, float beta1, float beta2,
            float epsilon) {
  float first_correction = settings[SETTING_FIRST_MOMENT], second_correction = settings[SETTING_SECOND_MOMENT];
  step_along([=](i64 at, float scale) {
    Vec g = scale * load(gradients + at);
    Vec m = g + beta1 * (load(first + at) - g), v = g * g + beta2 * (load(second + at) - g * g);
    store(first + at, m), store(second + at, v);
    return m * first_correction / (root(v * second_correction) + epsilon);
  }, STEP);
}

KERNEL adagrad(STEP_PARAMETERS, const float *gradients, float *squares, float epsilon) {
  step_along([=](i64 at, float scale) {
    Vec g = scale * load(gradients + at), sum = load(squares + at) + g * g;
    store(squares + at, sum);
    return g / (root(sum) + epsilon);
  }, STEP);
}

KERNEL descend(STEP_PARAMETERS, const real *direction, float length) {
  step_along([=](i64 at, float) { return length * load(direction + at); }, STEP);
}

// The two Nesterov kernels give each matrix, of size elements, a row of the grid. Partials is laid out like the grid.
KERNEL nesterov_momentum(int size, const float *gradients, const float *status, float *momentum, float beta,
                         float *partials) {
  float scale = status[STATUS_SCALE], squares = 0;
  if (scale == 0) return;
  gradients += (i64)blockIdx.y * size, momentum += (i64)blockIdx.y * size;
  EACH_VEC_OF_GRID(at, size) {
    Vec g = scale * load(gradients + at), m = beta * load(momentum + at) + g, direction = g + beta * m;
    store(momentum + at, m);
    squares += total(direction * direction);
  }
  squares = block_sum(squares);
  if (threadIdx.x == 0) partials[blockIdx.y * gridDim.x + blockIdx.x] = squares;
}

KERNEL nesterov_direction(int size, const float *gradients, const float *status, const float *momentum, float beta,
                          const float *partials, real *direction) {
  float scale = status[STATUS_SCALE];
  float unit =
      scale == 0 ? 0 : 1 / (sqrtf(sum_of_blocks(partials + blockIdx.y * gridDim.x, gridDim.x)) + NESTEROV_EPSILON);
  i64 matrix = (i64)blockIdx.y * size;
  EACH_VEC_OF_GRID(at, size)
    store(direction + matrix + at,
          scale == 0 ? Vec() : (scale * load(gradients + matrix + at) + beta * load(momentum + matrix + at)) * unit);
}

KERNEL average(int size, const float *weights, const float *settings, float *mean, real *shadow) {
  float share = settings[SETTING_AVERAGING_SHARE];
  EACH_VEC_OF_GRID(at, size)
    store_weights(mean, shadow, at, share * load(weights + at) + (1 - share) * load(mean + at));
}
