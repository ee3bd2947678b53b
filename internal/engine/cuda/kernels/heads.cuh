// What the general and the tiled attention kernels share. Both stride over the sentences, so that a
// launch does not depend on their number.
#pragma once
#include "threads.cuh"

// Values lie width columns after their keys. Count and rows are those of the queries.
#define HEADS_PARAMETERS                                                                                               \
  const int *sentence_count, int sentences, const int *query_spans, const int *key_spans, const int *count, int rows, \
      const real *queries, int query_stride, const real *keys, int key_stride, int width, int size, int causal

// Log_sums is [rows, heads]. dqueries and dkeys are laid out like queries and keys.
#define HEADS_GRAD_PARAMETERS \
  const real *y, const float *log_sums, const real *dy, real *dqueries, const int *key_count, int key_rows, real *dkeys

#define SENTENCE(index, head) sentence(index, head, query_spans, key_spans, query_stride, key_stride, width, size)

// Sentence says where one head of it starts in the queries, the keys, the result and the log sums.
struct Sentence {
  int queries, keys, heads;
  i64 query_at, key_at, result_at, first_log_sum;

  __device__ __forceinline__ i64 log_sum_at(i64 query) const { return first_log_sum + query * heads; }
};

DEV Sentence sentence(int index, int head, const int *query_spans, const int *key_spans, int query_stride,
                      int key_stride, int width, int size) {
  i64 query = query_spans[2 * index], key = key_spans[2 * index];
  int col = head * size, heads = width / size;
  return {query_spans[2 * index + 1], key_spans[2 * index + 1], heads, query * query_stride + col,
          key * key_stride + col,     query * width + col,      query * heads + head};
}
