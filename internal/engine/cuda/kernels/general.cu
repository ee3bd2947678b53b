// The module of all kernels but tiled attention. It is built with LANES = 8, for widths and addresses
// that allow loads of 16 bytes, and with LANES = 1 for the rest.
#include "additive.cuh"
#include "attention.cuh"
#include "chains.cuh"
#include "choices.cuh"
#include "layers.cuh"
#include "optimizer.cuh"
#include "rows.cuh"
#include "transfer.cuh"
#include "vocabulary.cuh"
