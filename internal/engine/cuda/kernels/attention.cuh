// Attention for any head size and precision, and cached attention. A warp takes one query, or one
// key, and splits into teams of lanes that each take one row of the other side.
#pragma once
#include "heads.cuh"

// A block has one head, blockIdx.x, of every gridDim.y-th sentence.
#define EACH_SENTENCE(s)                                                                          \
  for (int index = blockIdx.y; index < real_rows(sentence_count, sentences); index += gridDim.y) \
    if (Sentence s = SENTENCE(index, blockIdx.x); true)

struct Team {
  int lanes, index, count;
  int col; // the first that this lane reads of a head
};

DEV Team team_for(int size) {
  int lanes = 1;
  while (lanes < 32 && lanes * LANES < size) lanes *= 2;
  return {lanes, lane() / lanes, 32 / lanes, lane() % lanes * LANES};
}

// Each lane makes the same turns of these loops, because shuffles need the whole warp.
#define EACH_VEC_OF_TEAM(col) for (int col = team.col; col - team.col < size; col += team.lanes * LANES)
#define EACH_ROW_OF_TEAM(i, from, to) for (int i = (from) + team.index; i - team.index < (to); i += team.count)

DEV float dot(Team team, const real *a, const real *b, int size) {
  float sum = 0;
  EACH_VEC_OF_TEAM(col) if (col < size) sum += total(load(a + col) * load(b + col));
  return lanes_sum(sum, 1, team.lanes);
}

DEV Vec vec_of_head(const real *head, int col, int size) { return col < size ? load(head + col) : Vec(); }

DEV void store_sum_of_teams(Team team, real *head, int col, int size, Vec v) {
  EACH_LANE(i) v.at[i] = lanes_sum(v.at[i], team.lanes);
  if (team.index == 0 && col < size) store(head + col, v);
}

// merge_teams returns the share of each team's terms in the sum of all.
DEV float merge_teams(Team team, Exponentials &e) {
  float factor = e.raise(lanes_max(e.largest, team.lanes));
  e.sum = lanes_sum(e.sum, team.lanes);
  return factor / e.sum;
}

// attend returns the logarithm of the softmax's denominator.
template <class KeyOf> DEV float attend(real *y, const real *query, KeyOf key_of, int keys, int width, int size) {
  Team team = team_for(size);
  float logarithm = 0;
  EACH_VEC_OF_TEAM(col) {
    Exponentials e;
    Vec sum;
    EACH_ROW_OF_TEAM(j, 0, keys) {
      const real *key = key_of(min(j, keys - 1));
      Vec value = vec_of_head(key + width, col, size);
      float score = dot(team, query, key, size) * rsqrtf(size);
      if (j >= keys) continue;
      sum = sum * e.raise(score);
      sum = sum + value * e.add(score);
    }
    store_sum_of_teams(team, y, col, size, sum * merge_teams(team, e));
    logarithm = e.logarithm();
  }
  return logarithm;
}

ROOMY_KERNEL(3) attention(HEADS_PARAMETERS, real *y, float *log_sums) {
  zero_padding(y, count, rows, width, width);
  EACH_SENTENCE(s) {
    auto key_of = [&](int j) { return keys + s.key_at + (i64)j * key_stride; };
    for (i64 i = warp(); i < s.queries; i += WARPS) {
      const real *query = queries + s.query_at + i * query_stride;
      float logarithm = attend(y + s.result_at + i * width, query, key_of, causal ? i + 1 : s.keys, width, size);
      if (log_sums && lane() == 0) log_sums[s.log_sum_at(i)] = logarithm;
    }
  }
}

// attention_weights gives a block all the heads of its sentences, so gridDim.x is 1.
ROOMY_KERNEL(3) attention_weights(HEADS_PARAMETERS, float *weights, int longest) {
  Team team = team_for(size);
  EACH_SENTENCE(s) for (i64 i = warp(); i < s.queries; i += WARPS) {
    float *means = weights + (s.result_at / width + i) * longest;
    for (int j = s.keys + lane(); j < longest; j += 32) means[j] = 0;
    for (int head = 0; head < width; head += size) {
      const real *query = queries + s.query_at + i * query_stride + head;
      auto score = [&](int j) {
        return dot(team, query, keys + s.key_at + (i64)min(j, s.keys - 1) * key_stride + head, size) * rsqrtf(size);
      };
      Exponentials e;
      EACH_ROW_OF_TEAM(j, 0, s.keys) if (float x = score(j); j < s.keys) e.raise(x), e.add(x);
      merge_teams(team, e);
      EACH_ROW_OF_TEAM(j, 0, s.keys)
        if (float x = score(j); j < s.keys && team.col == 0)
          means[j] = (head ? means[j] : 0) + __expf(x - e.logarithm()) * size / width;
    }
  }
}

// extend_ancestry gives a warp to each row.
KERNEL extend_ancestry(const int *count, int rows, const int *spans, const int *links, int *ancestry) {
  int row = blockIdx.x * WARPS + warp();
  if (row >= real_rows(count, rows)) return;
  int first = spans[2 * row], last = spans[2 * row + 1] - 1;
  for (int i = lane(); i <= last; i += 32)
    ancestry[first + i] = i < last ? ancestry[links[2 * row] + i] : links[2 * row + 1];
}

// cached_attention gives a warp to each head of each row.
ROOMY_KERNEL(3) cached_attention(const int *count, int rows, const real *qkv, const int *ancestry, const int *spans,
                                 int width, int size, real *cache, real *y) {
  int heads = width / size, index = blockIdx.x * WARPS + warp(), head = index % heads * size;
  i64 row = index / heads;
  zero_padding(y, count, rows, width, width);
  if (row >= real_rows(count, rows)) return;
  const int *slots = ancestry + spans[2 * row];
  int last = spans[2 * row + 1] - 1;
  const real *query = qkv + row * 3 * width + head, *fresh = query + width;
  auto slot = [&](int j) { return cache + (i64)slots[j] * 2 * width + head; };
  for (int col = lane() * LANES; col < size; col += 32 * LANES)
    store(slot(last) + col, load(fresh + col)), store(slot(last) + width + col, load(fresh + width + col));
  attend(y + row * width + head, query, [&](int j) { return j == last ? fresh : slot(j); }, last + 1, width, size);
}

ROOMY_KERNEL(2) attention_grad(HEADS_PARAMETERS, HEADS_GRAD_PARAMETERS) {
  zero_padding(dqueries, count, rows, width, query_stride);
  zero_padding(dkeys, key_count, key_rows, 2 * width, key_stride);
  Team team = team_for(size);
  float scale = rsqrtf(size);
  EACH_SENTENCE(s) {
    auto query = [&](i64 i) { return queries + s.query_at + i * query_stride; };
    auto key = [&](i64 j) { return keys + s.key_at + j * key_stride; };
    auto dresult = [&](i64 i) { return dy + s.result_at + i * width; };
    auto score = [&](int i, int j) { return dot(team, query(i), key(j), size) * scale; };
    auto weight = [&](int i, int j) { return __expf(score(i, j) - log_sums[s.log_sum_at(i)]); };
    auto dweight = [&](int i, int j) { return dot(team, dresult(i), key(j) + width, size); };
    // The mean of a query's dweights, under its weights.
    auto mean = [&](i64 i) { return dot(team, dresult(i), y + s.result_at + i * width, size); };

    for (int i = warp(); i < s.queries; i += WARPS) {
      int seen = causal ? i + 1 : s.keys;
      float own_mean = mean(i);
      EACH_VEC_OF_TEAM(col) {
        Vec dquery;
        EACH_ROW_OF_TEAM(j, 0, seen) {
          float w = weight(i, min(j, seen - 1)), d = dweight(i, min(j, seen - 1));
          if (j < seen) dquery = dquery + w * (d - own_mean) * vec_of_head(key(j), col, size);
        }
        store_sum_of_teams(team, dqueries + s.query_at + (i64)i * query_stride, col, size, dquery * scale);
      }
    }

    for (int j = warp(); j < s.keys; j += WARPS) EACH_VEC_OF_TEAM(col) {
      Vec dkey, dvalue;
      EACH_ROW_OF_TEAM(i, causal ? j : 0, s.queries) {
        int inside = min(i, s.queries - 1);
        float w = weight(inside, j), d = dweight(inside, j), own_mean = mean(inside);
        if (i >= s.queries) continue;
        dkey = dkey + w * (d - own_mean) * vec_of_head(query(i), col, size);
        dvalue = dvalue + w * vec_of_head(dresult(i), col, size);
      }
      real *to = dkeys + s.key_at + (i64)j * key_stride;
      store_sum_of_teams(team, to, col, size, dkey * scale), store_sum_of_teams(team, to + width, col, size, dvalue);
    }
  }
}
