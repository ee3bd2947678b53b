// Kernels that look rows up, join them or average them.
#pragma once
#include "threads.cuh"

KERNEL embed(const int *count, int rows, int cols, const void *table, int table_floats, const int *ids, float scale,
             const void *position_table, int position_floats, const int *positions, real *y) {
  Place p = place(count, rows, cols);
  if (!p.inside) return;
  Vec v;
  if (p.live && ids[p.row] >= 0) v = scale * load_either(table, (i64)ids[p.row] * cols + p.col, table_floats);
  if (p.live && positions) v = v + load_either(position_table, (i64)positions[p.row] * cols + p.col, position_floats);
  store(y + p.at, v);
}

// embed_grad has a block for each row. That of an id's first row adds up all the rows with the id.
KERNEL embed_grad(const int *count, int rows, int cols, const real *dy, const int *ids, float scale, float *dtable) {
  int first = blockIdx.x, live = real_rows(count, rows);
  if (first >= live || ids[first] < 0) return;
  int id = ids[first];
  for (int from = 0; from < first; from += 8 * THREADS) {
    bool seen = false;
    for (int row = from + threadIdx.x; row < min(first, from + 8 * THREADS); row += THREADS) seen |= ids[row] == id;
    if (__syncthreads_or(seen)) return;
  }
  for (int left = 0; left < cols; left += 32 * LANES) {
    int col = left + lane() * LANES;
    Vec sum;
    for (int top = first + warp() * 32; top < live; top += THREADS)
      for (u32 same = __ballot_sync(WHOLE_WARP, top + lane() < live && ids[top + lane()] == id); same; same &= same - 1)
        if (col < cols) sum = sum + load(dy + (i64)(top + __ffs(same) - 1) * cols + col);
    float whole = column_total(sum, 32);
    if (threadIdx.x < 32 * LANES && left + threadIdx.x < cols)
      dtable[(i64)id * cols + left + threadIdx.x] += scale * whole;
  }
}

// join copies a, of a_cols columns, and b into the columns of whole, or with split the other way.
KERNEL join(const int *count, int rows, int cols, real *whole, real *a, int a_cols, real *b, int split) {
  Place p = place(count, rows, cols);
  if (!p.inside) return;
  real *part = p.col < a_cols ? a + (i64)p.row * a_cols + p.col : b + (i64)p.row * (cols - a_cols) + p.col - a_cols;
  store(split ? part : whole + p.at, p.get(split ? whole + p.at : part));
}

KERNEL span_mean(const int *count, int rows, int cols, const real *x, const int *spans, real *y) {
  Place p = place(count, rows, cols);
  if (!p.inside) return;
  Vec mean;
  if (p.live) {
    int first = spans[2 * p.row], length = spans[2 * p.row + 1];
    for (int row = first; row < first + length; row++) mean = mean + load(x + (i64)row * cols + p.col) * (1.f / length);
  }
  store(y + p.at, mean);
}

KERNEL span_mean_grad(const int *count, int rows, int cols, const real *dy, const int *spans, const int *x_count,
                      int x_rows, real *dx) {
  zero_padding(dx, x_count, x_rows, cols, cols);
  Place p = place(count, rows, cols);
  if (!p.live) return;
  int first = spans[2 * p.row], length = spans[2 * p.row + 1];
  Vec share = load(dy + p.at) * (1.f / length);
  for (int row = first; row < first + length; row++) store(dx + (i64)row * cols + p.col, share);
}
