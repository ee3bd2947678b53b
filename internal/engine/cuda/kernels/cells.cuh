// The cells of recurrent models, for a launch of their own and for a chain alike.
#pragma once
#include "threads.cuh"

// Slot is where a thread has its Vec of an operand; that of a further gate lies some columns on. A null
// one reads as zeros, and a result may go to a second place.
struct Slot {
  real *at = nullptr, *copy = nullptr;

  __device__ __forceinline__ Vec get(int cols = 0) const { return at ? load(at + cols) : Vec(); }

  __device__ __forceinline__ void put(Vec v, int cols = 0) const {
    store(at + cols, v);
    if (copy) store(copy + cols, v);
  }
};

DEV void gru_cell(int cols, Slot x, Slot h, Slot state, Slot y, Slot gates) {
  Vec r = sigmoid(x.get() + h.get()), z = sigmoid(x.get(cols) + h.get(cols));
  Vec g = hyperbolic(x.get(2 * cols) + r * h.get(2 * cols));
  y.put(g + z * (state.get() - g));
  gates.put(r), gates.put(z, cols), gates.put(g, 2 * cols);
}

DEV void gru_cell_grad(int cols, Slot h, Slot state, Slot gates, Slot dy, Slot dx, Slot dh, Slot dstate) {
  Vec r = gates.get(), z = gates.get(cols), g = gates.get(2 * cols), d = dy.get();
  Vec dg = d * (1 - z) * (1 - g * g);
  Vec dr = dg * h.get(2 * cols) * r * (1 - r), dz = d * (state.get() - g) * z * (1 - z);
  dx.put(dr), dx.put(dz, cols), dx.put(dg, 2 * cols);
  dh.put(dr), dh.put(dz, cols), dh.put(dg * r, 2 * cols);
  dstate.put(d * z);
}

DEV void lstm_cell(int cols, Slot x, Slot h, Slot cell, Slot y, Slot next_cell, Slot gates) {
  auto input = [&](int gate) { return x.get(gate * cols) + h.get(gate * cols); };
  Vec i = sigmoid(input(0)), f = sigmoid(input(1)), o = sigmoid(input(2)), g = hyperbolic(input(3));
  Vec next = f * cell.get() + i * g;
  next_cell.put(next), y.put(o * hyperbolic(next));
  gates.put(i), gates.put(f, cols), gates.put(o, 2 * cols), gates.put(g, 3 * cols);
}

DEV void lstm_cell_grad(int cols, Slot cell, Slot next_cell, Slot gates, Slot dy, Slot dnext_cell, Slot dgates,
                        Slot dcell) {
  Vec i = gates.get(), f = gates.get(cols), o = gates.get(2 * cols), g = gates.get(3 * cols);
  Vec d = dy.get(), squashed = hyperbolic(next_cell.get()), before = cell.get();
  Vec dnext = d * o * (1 - squashed * squashed) + dnext_cell.get();
  dgates.put(dnext * g * i * (1 - i)), dgates.put(dnext * before * f * (1 - f), cols);
  dgates.put(d * squashed * o * (1 - o), 2 * cols), dgates.put(dnext * i * (1 - g * g), 3 * cols);
  dcell.put(dnext * f);
}

// Slots gives a thread its Slot in tensors of so many gates. A padding row reads zeros.
struct Slots {
  Place p;
  int cols;

  __device__ __forceinline__ Slot out(real *x, int gates = 1) const { return {x + (i64)p.row * gates * cols + p.col}; }
  __device__ __forceinline__ Slot in(real *x, int gates = 1) const { return x && p.live ? out(x, gates) : Slot(); }
};

KERNEL gru(const int *count, int rows, int cols, real *x, real *h, real *state, real *y, real *gates) {
  Slots s = {place(count, rows, cols), cols};
  if (s.p.inside) gru_cell(cols, s.in(x, 3), s.in(h, 3), s.in(state), s.out(y), s.out(gates, 3));
}

KERNEL gru_grad(const int *count, int rows, int cols, real *h, real *state, real *gates, real *dy, real *dx, real *dh,
                real *dstate) {
  Slots s = {place(count, rows, cols), cols};
  if (!s.p.inside) return;
  gru_cell_grad(cols, s.in(h, 3), s.in(state), s.in(gates, 3), s.in(dy), s.out(dx, 3), s.out(dh, 3), s.out(dstate));
}

KERNEL lstm(const int *count, int rows, int cols, real *x, real *h, real *cell, real *y, real *next_cell, real *gates) {
  Slots s = {place(count, rows, cols), cols};
  if (s.p.inside) lstm_cell(cols, s.in(x, 4), s.in(h, 4), s.in(cell), s.out(y), s.out(next_cell), s.out(gates, 4));
}

KERNEL lstm_grad(const int *count, int rows, int cols, real *cell, real *next_cell, real *gates, real *dy,
                 real *dnext_cell, real *dgates, real *dcell) {
  Slots s = {place(count, rows, cols), cols};
  if (!s.p.inside) return;
  lstm_cell_grad(cols, s.in(cell), s.in(next_cell), s.in(gates, 4), s.in(dy), s.in(dnext_cell), s.out(dgates, 4),
                 s.out(dcell));
}
