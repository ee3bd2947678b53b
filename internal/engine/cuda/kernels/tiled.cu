// Attention on the tensor cores, for heads of HEAD columns. A warp takes a tile of 16 queries, or
// of 16 keys, and walks over the tiles of the other side. The warps of a block have different heads, so
// that the shortest sentence fills it, and the blocks in a row of the grid share those heads' tiles.
//
// It needs no shared memory. A dot product may take its columns in any order, so each lane loads 16
// contiguous bytes of a row and passes them for the columns that mma expects of it. A weighted sum of
// rows comes out in that same order.
#include "heads.cuh"

constexpr int TILE = 16, PAIRS = HEAD / 8;

// A lane holds parts of two rows of a tile, and in a Square two columns in each half.
DEV int row_of(int half) { return lane() / 4 + 8 * half; }
DEV int col_of(int half, int i) { return lane() % 4 * 2 + 8 * half + i; }
#define EACH(i, n) UNROLLED for (int i = 0; i < n; i++)

struct Tile {
  u32 pairs[2][PAIRS];
};

// Square is [TILE, TILE], and Sums is [TILE, HEAD]. Each at[block] is the c of one mma.
struct Square {
  float at[2][4] = {};
};

struct Sums {
  float at[PAIRS][4] = {};
};

#define CELL(square) square.at[c][2 * r + i]
#define EACH_CELL_OF_ROW EACH(c, 2) EACH(i, 2)

// load_tile returns zeros for the rows from count on.
DEV Tile load_tile(const real *head, int stride, int top, int count) {
  Tile tile;
  EACH(r, 2) EACH(n, PAIRS / 4) {
    int row = top + row_of(r);
    uint4 four = row < count ? *(const uint4 *)(head + (i64)row * stride + n * 32 + lane() % 4 * 8) : uint4{};
    u32 *to = tile.pairs[r] + 4 * n;
    to[0] = four.x, to[1] = four.y, to[2] = four.z, to[3] = four.w;
  }
  return tile;
}

DEV void store_tile(real *head, int stride, int top, int count, const Sums &sums) {
  EACH(r, 2) EACH(n, PAIRS / 4) {
    int row = top + row_of(r);
    Vec v;
    EACH_LANE(i) v.at[i] = sums.at[4 * n + i / 2][2 * r + i % 2];
    if (row < count) store(head + (i64)row * stride + n * 32 + lane() % 4 * 8, v);
  }
}

// dots returns scale * a · bᵀ.
DEV Square dots(const Tile &a, const Tile &b, float scale = 1) {
  Square s;
  EACH(k, PAIRS / 2) EACH(c, 2)
    mma(s.at[c], {a.pairs[0][2 * k], a.pairs[1][2 * k], a.pairs[0][2 * k + 1], a.pairs[1][2 * k + 1]},
        {b.pairs[c][2 * k], b.pairs[c][2 * k + 1]});
  EACH(c, 2) EACH(i, 4) s.at[c][i] *= scale;
  return s;
}

// add_weighted adds weights · rows to sums.
DEV void add_weighted(Sums &sums, const Square &weights, const Tile &rows) {
  u32 a[4];
  EACH(c, 2) EACH(r, 2) a[2 * c + r] = pack(weights.at[c][2 * r], weights.at[c][2 * r + 1]);
  EACH(n, PAIRS) mma(sums.at[n], a, {transposed(rows.pairs[0][n]), transposed(rows.pairs[1][n])});
}

DEV void scale_row(Sums &sums, int r, float factor) { EACH(n, PAIRS) EACH(i, 2) sums.at[n][2 * r + i] *= factor; }

DEV bool sees(int query, int key, int keys, int causal) { return key < keys && (!causal || key <= query); }

// scores returns those of the queries from top with the keys from left, and minus infinity for hidden ones.
DEV Square scores(const Tile &q, const Tile &k, int top, int left, int keys, int causal) {
  Square s = dots(q, k, rsqrtf(HEAD));
  EACH(r, 2) EACH_CELL_OF_ROW if (!sees(top + row_of(r), left + col_of(c, i), keys, causal)) CELL(s) = -INFINITE;
  return s;
}

// exponentiate_row takes a row of s into a softmax, and returns the factor on its earlier terms.
DEV float exponentiate_row(Square &s, int r, Exponentials &e) {
  float largest = -INFINITE;
  EACH_CELL_OF_ROW largest = fmaxf(largest, CELL(s));
  float factor = e.raise(lanes_max(largest, 1, 4));
  EACH_CELL_OF_ROW CELL(s) = e.add(CELL(s));
  return factor;
}

#define EACH_HEAD_OF_WARP(s)                                                                                  \
  for (int index = blockIdx.y * WARPS + warp(), heads = width / HEAD;                                        \
       index < real_rows(sentence_count, sentences) * heads; index += gridDim.y * WARPS)                     \
    if (Sentence s = SENTENCE(index / heads, index % heads); true)
#define EACH_TILE_OF_SHARE(top, count) for (int top = share * TILE; top < count; top += shares * TILE)
#define EACH_SEEN_TILE(left) for (int left = 0; left < (causal ? top + 1 : s.keys); left += TILE)

ROOMY_KERNEL(4) attention(HEADS_PARAMETERS, real *y, float *log_sums) {
  zero_padding(y, count, rows, width, width);
  int share = blockIdx.x, shares = gridDim.x;
  EACH_HEAD_OF_WARP(s) EACH_TILE_OF_SHARE(top, s.queries) {
    Tile q = load_tile(queries + s.query_at, query_stride, top, s.queries);
    Exponentials e[2];
    Sums sums;
    EACH_SEEN_TILE(left) {
      Tile k = load_tile(keys + s.key_at, key_stride, left, s.keys);
      Tile v = load_tile(keys + s.key_at + width, key_stride, left, s.keys);
      Square weights = scores(q, k, top, left, s.keys, causal);
      EACH(r, 2) scale_row(sums, r, exponentiate_row(weights, r, e[r]));
      add_weighted(sums, weights, v);
    }
    EACH(r, 2) {
      e[r].sum = lanes_sum(e[r].sum, 1, 4);
      scale_row(sums, r, 1 / e[r].sum);
      int query = top + row_of(r);
      if (log_sums && lane() % 4 == 0 && query < s.queries) log_sums[s.log_sum_at(query)] = e[r].logarithm();
    }
    store_tile(y + s.result_at, width, top, s.queries, sums);
  }
}

// row_dot returns the dot product of the lane's r-th row in two tiles.
DEV float row_dot(const Tile &a, const Tile &b, int r) {
  float sum = 0;
  EACH(n, PAIRS) EACH(i, 2) sum += widen(a.pairs[r][n] >> 16 * i) * widen(b.pairs[r][n] >> 16 * i);
  return lanes_sum(sum, 1, 4);
}

// attention_grad gives the first half of a row of the grid the queries, and the second the keys. The mean
// of a query's dweights, under its weights, is the dot product of its result with that result's gradient.
KERNEL attention_grad(HEADS_PARAMETERS, HEADS_GRAD_PARAMETERS) {
  zero_padding(dqueries, count, rows, width, query_stride);
  zero_padding(dkeys, key_count, key_rows, 2 * width, key_stride);
  const float scale = rsqrtf(HEAD);
  int shares = gridDim.x / 2, share = blockIdx.x % shares;
  EACH_HEAD_OF_WARP(s) {
    auto query_tile = [&](int top) { return load_tile(queries + s.query_at, query_stride, top, s.queries); };
    auto result_tile = [&](int top) { return load_tile(y + s.result_at, width, top, s.queries); };
    auto dresult_tile = [&](int top) { return load_tile(dy + s.result_at, width, top, s.queries); };
    auto key_tile = [&](int top) { return load_tile(keys + s.key_at, key_stride, top, s.keys); };
    auto value_tile = [&](int top) { return load_tile(keys + s.key_at + width, key_stride, top, s.keys); };
    auto log_sum = [&](int query) { return log_sums[s.log_sum_at(min(query, s.queries - 1))]; };

    if (blockIdx.x < shares) EACH_TILE_OF_SHARE(top, s.queries) {
      Tile q = query_tile(top), d = dresult_tile(top), result = result_tile(top);
      float means[2], logarithms[2];
      EACH(r, 2) means[r] = row_dot(d, result, r), logarithms[r] = log_sum(top + row_of(r));
      Sums dq;
      EACH_SEEN_TILE(left) {
        Tile k = key_tile(left), v = value_tile(left);
        Square x = scores(q, k, top, left, s.keys, causal), dx = dots(d, v);
        EACH(r, 2) EACH_CELL_OF_ROW CELL(dx) = __expf(CELL(x) - logarithms[r]) * (CELL(dx) - means[r]) * scale;
        add_weighted(dq, dx, k);
      }
      store_tile(dqueries + s.query_at, query_stride, top, s.queries, dq);
    }

    // Here the squares are transposed: keys down, queries across.
    if (blockIdx.x >= shares) EACH_TILE_OF_SHARE(top, s.keys) {
      Tile k = key_tile(top), v = value_tile(top);
      Sums dk, dv;
      for (int left = causal ? top : 0; left < s.queries; left += TILE) {
        Tile d = dresult_tile(left), result = result_tile(left);
        float means[2];
        EACH(r, 2) means[r] = row_dot(d, result, r);
        Tile q = query_tile(left);
        Square weights = dots(k, q, scale), dx = dots(v, d);
        EACH_CELL_OF_ROW {
          int query = left + col_of(c, i);
          float logarithm = log_sum(query), mean = __shfl_sync(WHOLE_WARP, means[c], col_of(0, i) * 4);
          EACH(r, 2) {
            bool seen = query < s.queries && sees(query, top + row_of(r), s.keys, causal);
            CELL(weights) = seen ? __expf(CELL(weights) - logarithm) : 0;
            CELL(dx) = CELL(weights) * (CELL(dx) - mean) * scale;
          }
        }
        add_weighted(dk, dx, q), add_weighted(dv, weights, d);
      }
      store_tile(dkeys + s.key_at, key_stride, top, s.keys, dk);
      store_tile(dkeys + s.key_at + width, key_stride, top, s.keys, dv);
    }
  }
}
