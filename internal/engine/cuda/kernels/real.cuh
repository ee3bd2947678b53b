// The working precision, and Vec: the LANES neighbouring numbers that a thread handles at once.
// All arithmetic is float32. Every line of inline PTX is in this file; the stand-in has its own
// versions of those wrappers, and the conformance table tests both.
#pragma once

typedef unsigned int u32;
typedef unsigned short u16;
typedef long long i64;

#define DEV static __device__ __forceinline__
#define UNROLLED _Pragma("unroll")
#define EACH_LANE(i) UNROLLED for (int i = 0; i < LANES; i++)
#define INFINITE __uint_as_float(0x7f800000u)

#ifndef STANDIN
#define KERNEL extern "C" __global__ void __launch_bounds__(THREADS)
// Left to itself, the assembler would spill a few of these kernels' registers to fit more blocks on a processor.
#define ROOMY_KERNEL(blocks) extern "C" __global__ void __launch_bounds__(THREADS, blocks)

#if defined(BF16)
DEV u32 pack(float low, float high) {
  u32 pair;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
}
DEV float widen(u16 bits) { return __uint_as_float((u32)bits << 16); }
#elif defined(FP16)
DEV u32 pack(float low, float high) {
  u32 pair;
  asm("{ .reg .f16 l, h; cvt.rn.f16.f32 l, %1; cvt.rn.f16.f32 h, %2; mov.b32 %0, {l, h}; }"
      : "=r"(pair)
      : "f"(low), "f"(high));
  return pair;
}
DEV float widen(u16 bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}
#endif

#ifdef HEAD
// mma adds a [16, 16] times b [16, 8] to c. With g = lane / 4 and t = lane % 4 * 2, a lane holds the
// pairs that start at a[g][t], a[g+8][t], a[g][t+8], a[g+8][t+8]; b[t][g], b[t+8][g]; c[g][t], c[g+8][t].
DEV void mma(float (&c)[4], const u32 (&a)[4], const u32 (&b)[2]) {
#if defined(BF16)
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#else // Turing multiplies half the depth at a time.
  UNROLLED for (int k = 0; k < 2; k++)
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                 : "r"(a[2 * k]), "r"(a[2 * k + 1]), "r"(b[k]));
#endif
}

// transposed transposes an [8, 8] matrix of which a lane holds the pair that starts at [g][t].
DEV u32 transposed(u32 pair) {
  u32 result;
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(result) : "r"(pair));
  return result;
}
#endif
#endif

struct Vec {
  float at[LANES];
  __device__ __forceinline__ Vec(float value = 0) { EACH_LANE(i) at[i] = value; }
};

#define LANEWISE(signature, formula) \
  DEV Vec signature {                \
    Vec r;                           \
    EACH_LANE(i) r.at[i] = formula;  \
    return r;                        \
  }
LANEWISE(operator+(Vec a, Vec b), a.at[i] + b.at[i])
LANEWISE(operator-(Vec a, Vec b), a.at[i] - b.at[i])
LANEWISE(operator*(Vec a, Vec b), a.at[i] * b.at[i])
LANEWISE(operator/(Vec a, Vec b), __fdividef(a.at[i], b.at[i]))
LANEWISE(root(Vec a), sqrtf(a.at[i]))
LANEWISE(exponential(Vec a), __expf(a.at[i]))
LANEWISE(where_positive(Vec sign, Vec a), sign.at[i] <= 0 ? 0 : a.at[i])

DEV Vec sigmoid(Vec x) { return 1 / (1 + exponential(0 - x)); }
DEV Vec hyperbolic(Vec x) { return 1 - 2 / (1 + exponential(2 * x)); }

DEV float total(Vec v) {
  float sum = 0;
  EACH_LANE(i) sum += v.at[i];
  return sum;
}

DEV Vec load(const float *from) {
  Vec v;
#if LANES == 1
  v.at[0] = *from;
#else
  UNROLLED for (int i = 0; i < LANES; i += 4) {
    float4 four = *(const float4 *)(from + i);
    v.at[i] = four.x, v.at[i + 1] = four.y, v.at[i + 2] = four.z, v.at[i + 3] = four.w;
  }
#endif
  return v;
}

DEV void store(float *to, Vec v) {
#if LANES == 1
  *to = v.at[0];
#else
  UNROLLED for (int i = 0; i < LANES; i += 4)
    *(float4 *)(to + i) = float4{v.at[i], v.at[i + 1], v.at[i + 2], v.at[i + 3]};
#endif
}

#ifdef FLOAT32
typedef float real;
DEV float to_float(real x) { return x; }
DEV real to_real(float x) { return x; }
#else
struct real {
  u16 bits;
};
DEV float to_float(real x) { return widen(x.bits); }
DEV real to_real(float x) { return real{(u16)pack(x, 0)}; }

DEV Vec load(const real *from) {
  Vec v;
#if LANES == 1
  v.at[0] = to_float(*from);
#else
  uint4 four = *(const uint4 *)from;
  u32 pairs[] = {four.x, four.y, four.z, four.w};
  EACH_LANE(i) v.at[i] = widen(pairs[i / 2] >> i % 2 * 16);
#endif
  return v;
}

DEV void store(real *to, Vec v) {
#if LANES == 1
  *to = to_real(v.at[0]);
#else
  *(uint4 *)to = uint4{pack(v.at[0], v.at[1]), pack(v.at[2], v.at[3]), pack(v.at[4], v.at[5]), pack(v.at[6], v.at[7])};
#endif
}
#endif

// rounded returns what a store and a load would.
LANEWISE(rounded(Vec a), to_float(to_real(a.at[i])))

// These two are for tensors that may be float32 or in the working precision.
DEV Vec load_either(const void *from, i64 at, bool floats) {
  return floats ? load((const float *)from + at) : load((const real *)from + at);
}

DEV void store_either(void *to, i64 at, bool floats, Vec v) {
  floats ? store((float *)to + at, v) : store((real *)to + at, v);
}
