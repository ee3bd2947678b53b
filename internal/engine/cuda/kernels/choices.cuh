// Kernels that choose pieces for search. Each gives a block to a row of logits.
#pragma once
#include "layers.cuh"
#include "threads.cuh"

struct Choice {
  float logit;
  int id;
};

DEV bool precedes(Choice a, Choice b) { return a.logit > b.logit || (a.logit == b.logit && a.id < b.id); }

// Filter is one row's part of kernel.Filter.
struct Filter {
  const int *classes, *banned;
  int level, count;
  bool ascending; // of banned

  __device__ __forceinline__ bool allows(int id) const {
    if (level < 0) return id == -1 - level;
    if (classes[id] > level) return false;
    int from = 0, to = count;
    while (ascending && to - from > 1) {
      int middle = (from + to) / 2;
      if (banned[middle] <= id) from = middle;
      else to = middle;
    }
    for (int i = from; i < to; i++)
      if (banned[i] == id) return false;
    return true;
  }
};

// filter_of needs the whole block.
DEV Filter filter_of(i64 row, const int *classes, const int *levels, const int *banned, const int *spans) {
  if (!banned) return {classes, nullptr, levels[row], 0, false};
  banned += spans[2 * row];
  int count = spans[2 * row + 1];
  bool descends = false;
  for (int i = threadIdx.x + 1; i < count; i += THREADS) descends |= banned[i] < banned[i - 1];
  return {classes, banned, levels[row], count, !__syncthreads_or(descends)};
}

// consider keeps in best the first of the allowed choices that come after `after`.
DEV void consider(Choice &best, Choice after, Choice c, const Filter &filter) {
  if (precedes(c, best) && precedes(after, c) && filter.allows(c.id)) best = c;
}

// take_offers has each thread offer the best of its columns. The one whose offer is taken finds its next.
template <class Next>
DEV void take_offers(Choice offer, Next next, float logarithm, int k, float *log_probs, int *ids) {
  for (int rank = 0; rank < k; rank++) {
    Choice taken = {block_max(offer.logit), 0};
    taken.id = -block_max(offer.logit == taken.logit ? -offer.id : -INFINITE); // exact below 2^24 columns
    if (threadIdx.x == 0) log_probs[rank] = taken.logit - logarithm, ids[rank] = taken.id;
    if (taken.id >= 0 && taken.id == offer.id && rank < k - 1) offer = next(taken);
  }
}

KERNEL top_k(const int *count, int rows, int cols, const real *logits, const int *classes, const int *levels,
             const int *banned, const int *banned_spans, int k, float *log_probs, int *ids) {
  i64 row = blockIdx.x;
  if (row >= real_rows(count, rows)) return;
  logits += row * cols;
  Filter filter = filter_of(row, classes, levels, banned, banned_spans);
  Exponentials e;
  auto scan = [&](Choice after, bool summing) {
    Choice best = {-INFINITE, -1};
    for (int col = threadIdx.x * LANES; col < cols; col += THREADS * LANES) {
      Vec x = load(logits + col);
      if (summing) raise_for(e, x), add_all(e, x);
      EACH_LANE(i) consider(best, after, {x.at[i], col + i}, filter);
    }
    return best;
  };
  Choice offer = scan({INFINITE, -1}, true);
  auto next = [&](Choice after) { return scan(after, false); };
  take_offers(offer, next, block_logarithm(e), k, log_probs + row * k, ids + row * k);
}

// listed_top_k reads only the listed ones of a row's logits, which lack their bias.
KERNEL listed_top_k(const int *count, int rows, const real *logits, int stride, const float *bias, const int *lists,
                    const int *list_spans, const int *row_lists, const int *classes, const int *levels,
                    const int *banned, const int *banned_spans, int k, float *log_probs, int *ids) {
  i64 row = blockIdx.x;
  if (row >= real_rows(count, rows)) return;
  const int *list = lists + list_spans[2 * row_lists[row]], length = list_spans[2 * row_lists[row] + 1];
  logits += row * stride;
  Filter filter = filter_of(row, classes, levels, banned, banned_spans);
  Exponentials e;
  auto scan = [&](Choice after, bool summing) {
    Choice best = {-INFINITE, -1};
    for (int j = threadIdx.x; j < length; j += THREADS) {
      Choice c = {to_float(logits[list[j]]) + (bias ? bias[list[j]] : 0), list[j]};
      if (summing) e.raise(c.logit), e.add(c.logit);
      consider(best, after, c, filter);
    }
    return best;
  };
  Choice offer = scan({INFINITE, -1}, true);
  auto next = [&](Choice after) { return scan(after, false); };
  take_offers(offer, next, block_logarithm(e), k, log_probs + row * k, ids + row * k);
}

// sample gives each thread a stretch of columns, so that running sums follow their order. It reads the
// row once. After that only the stretch of a draw is read, and those that hold a likelier column.
ROOMY_KERNEL(3) sample(const int *count, int rows, int cols, const real *logits, const int *classes, const int *levels,
                       const int *banned, const int *banned_spans, const u32 *keys, float temperature, int top_k,
                       float top_p, float *log_probs, int *ids) {
  __shared__ float stretches[THREADS];
  i64 row = blockIdx.x;
  if (row >= real_rows(count, rows)) return;
  logits += row * cols;
  Filter filter = filter_of(row, classes, levels, banned, banned_spans);
  int each = (cols / LANES + THREADS - 1) / THREADS * LANES, first = threadIdx.x * each, end = min(cols, first + each);
  auto tempered = [&](float x, float largest) { return __expf((x - largest) / temperature); };

  Exponentials e;
  float likeliest = -INFINITE, mine = 0; // of the stretch's allowed columns, and their weight beside that one's
  for (int col = first; col < end; col += LANES) {
    Vec x = load(logits + col);
    raise_for(e, x), add_all(e, x);
    EACH_LANE(i) {
      if (x.at[i] == -INFINITE || !filter.allows(col + i)) continue;
      if (x.at[i] > likeliest) mine *= tempered(likeliest, x.at[i]), likeliest = x.at[i];
      mine += tempered(x.at[i], likeliest);
    }
  }
  float logarithm = block_logarithm(e), largest = block_max(likeliest), excluded = -INFINITE, total = 0;
  if (mine > 0) mine *= tempered(likeliest, largest);

  auto weight = [&](int col) {
    float x = to_float(logits[col]);
    return x > excluded && filter.allows(col) ? tempered(x, largest) : 0.f;
  };
  int chosen = -1;
  for (u32 attempt = 0;; attempt++) {
    stretches[threadIdx.x] = mine;
    float left = block_sum(mine), running = 0, last = -1;
    if (attempt == 0) total = left;
    float mass = (mix(keys[row] ^ mix(attempt + 1)) >> 8) * (left / (1 << 24));
    for (int i = 0; i < threadIdx.x; i++) running += stretches[i];
    if (threadIdx.x == block_max(mine > 0 && running <= mass ? threadIdx.x : -1.f))
      for (int col = first; col < end && running <= mass; col++)
        if (float w = weight(col); w > 0) last = col, running += w;
    chosen = block_max(last); // exact below 2^24 columns
    if (chosen < 0 || (top_k == 0 && top_p == 0)) break;

    excluded = to_float(logits[chosen]), mine = 0;
    float likelier = 0;
    for (int col = first; col < end && likeliest > excluded; col++)
      if (float w = weight(col); w > 0) mine += w, likelier++;
    float their_count = block_sum(likelier), their_weight = block_sum(mine);
    if ((top_k == 0 || their_count < top_k) && (top_p == 0 || their_weight < top_p * total)) break;
  }
  if (threadIdx.x != 0) return;
  log_probs[row] = chosen < 0 ? -INFINITE : to_float(logits[chosen]) - logarithm, ids[row] = chosen;
}
