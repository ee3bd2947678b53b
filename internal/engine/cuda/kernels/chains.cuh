// All row-wise work between two products of a loop, as one launch: cells, dropout, sums, carries, and
// the copies to and from the loop's stage. A row of the grid runs a chain, which is a list of instructions.
// A thread meets the same columns of a tensor in each of them, so they need no barrier between them.
#pragma once
#include "cells.cuh"
#include "layers.cuh"

constexpr int OPERANDS = ROW_READS + ROW_WRITES;
static_assert(CHAIN_LENGTH * OPERANDS <= THREADS, "each operand needs a thread to find it");

struct Operand {
  char *tensor;         // time-major, or null
  i64 offset;           // its rows on the stage lie at offset * stage_rows; -1 for none
  i64 row_bytes, shift; // it lies shift steps from its instruction's
};

struct Action {
  int code;
  int ending; // it belongs to the step that is left
  int units;  // Vecs or words in a row
  u32 site, threshold;
  float keep_scale;
};

struct Instruction {
  Action action;
  Operand operands[OPERANDS];
};

struct Chain {
  i64 length, across; // threads to a row
  Instruction instructions[CHAIN_LENGTH];
};

// Rows is an operand at one step.
struct Rows {
  char *at, *copy;
  int row_bytes, count;

  __device__ __forceinline__ char *row_of(char *start, int row) const {
    return start && row < count ? start + (i64)row * row_bytes : nullptr;
  }

  __device__ __forceinline__ Slot slot(int row, int col) const {
    real *first = (real *)row_of(at, row), *second = (real *)row_of(copy, row);
    return {first ? first + col : nullptr, second ? second + col : nullptr};
  }
};

DEV Rows rows_at(Operand o, const Step *steps, int t, char *stage, int stage_rows) {
  Step step = o.shift != SHIFT_INITIAL ? steps[t + o.shift] : t == 0 ? steps[0] : Step{0, 0};
  char *staged = o.offset < 0 ? nullptr : stage + o.offset * stage_rows;
  if (!o.tensor) return {staged, nullptr, (int)o.row_bytes, step.count};
  return {o.tensor + step.first * o.row_bytes, staged, (int)o.row_bytes, step.count};
}

DEV void execute(Action a, const Rows *operands, int row, int unit) {
  int cols = a.units * LANES, col = unit * LANES;
  auto in = [&](int i) { return Slot{operands[i].slot(row, col).at}; };
  auto out = [&](int i) { return operands[ROW_READS + i].slot(row, col); };
  auto words = [&](int i) { return (int *)operands[i].row_of(operands[i].at, row); };
  switch (a.code) {
  case ROW_SUM: return out(0).put(in(0).get() + in(1).get());
  case ROW_COPY_WORDS: words(ROW_READS)[unit] = words(0)[unit]; return;
  case ROW_RESIDUAL:
    return out(0).put(in(0).get() + dropped(in(1).get(), 0, col, words(2), a.site, a.threshold, a.keep_scale));
  case ROW_GRU: return gru_cell(cols, in(0), in(1), in(2), out(0), out(1));
  case ROW_GRU_GRAD: return gru_cell_grad(cols, in(0), in(1), in(2), in(3), out(0), out(1), out(2));
  case ROW_LSTM: return lstm_cell(cols, in(0), in(1), in(2), out(0), out(1), out(2));
  case ROW_LSTM_GRAD: return lstm_cell_grad(cols, in(0), in(1), in(2), in(3), in(4), out(0), out(1));
  }
}

ROOMY_KERNEL(2) run_chains(const Chain *chains, const Step *steps, int left, int entered, char *stage, int stage_rows) {
  __shared__ Action actions[CHAIN_LENGTH];
  __shared__ Rows operands[CHAIN_LENGTH][OPERANDS];
  const Chain &chain = chains[blockIdx.y];
  int length = chain.length, across = chain.across, rows = max(steps[left].count, steps[entered].count);
  if (blockIdx.x * THREADS >= rows * across) return;
  if (int n = threadIdx.x / OPERANDS, i = threadIdx.x % OPERANDS; n < length) {
    const Instruction &own = chain.instructions[n];
    operands[n][i] = rows_at(own.operands[i], steps, own.action.ending ? left : entered, stage, stage_rows);
    if (i == 0) actions[n] = own.action;
  }
  __syncthreads();
  for (int index = blockIdx.x * THREADS + threadIdx.x; index < rows * across; index += gridDim.x * THREADS)
    for (int n = 0, row = index / across; n < length; n++)
      for (int unit = index % across; row < operands[n][ROW_READS].count && unit < actions[n].units; unit += across)
        execute(actions[n], operands[n], row, unit);
}
