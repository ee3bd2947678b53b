// The kernel that unpacks uploads, as a table says. The host writes the table, in words of eight bytes.
#pragma once
#include "threads.cuh"

#define EACH_OF_GRID(i, n) for (i64 i = (i64)blockIdx.x * THREADS + threadIdx.x; i < (n); i += (i64)gridDim.x * THREADS)

struct Delivery {
  void *to;
  i64 from, elements, kind; // from counts bytes into the parcel
};

struct Parcel {
  i64 count;
  Delivery deliveries[MAX_DELIVERIES];
};

// deliver unpacks the next parcel of a ring. It keeps the place in the ring itself, so that one
// captured launch serves every parcel.
KERNEL deliver(const char *ring, int parcel_bytes, int parcels, int *cursor, u32 *ticket) {
  int at = *(volatile int *)cursor;
  const Parcel *parcel = (const Parcel *)(ring + (i64)at * parcel_bytes);
  for (int n = blockIdx.y; n < parcel->count; n += gridDim.y) {
    Delivery d = parcel->deliveries[n];
    const u32 *words = (const u32 *)((const char *)parcel + d.from);
    EACH_OF_GRID(i, d.elements) {
      if (d.kind == DELIVER_WORDS) ((u32 *)d.to)[i] = words[i];
      else ((real *)d.to)[i] = to_real(d.kind == DELIVER_REALS ? __uint_as_float(words[i]) : 0);
    }
  }
  if (finishes_last(ticket, gridDim.x * gridDim.y) && threadIdx.x == 0) *cursor = (at + 1) % parcels;
}
