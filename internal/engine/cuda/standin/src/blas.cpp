// cuBLASLt, for column-major matrices with float32 sums. It takes the types and epilogues that the
// library's manual lists under cublasLtMatmul, and holds callers to the alignments that they promise.
#include <cublasLt.h>

#include "driver.h"
#include "threads.h"

using namespace standin;

namespace {

struct Desc {
  int32_t transpose_a = CUBLAS_OP_N, transpose_b = CUBLAS_OP_N;
  uint32_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  const void *bias = nullptr;
};

struct Layout {
  cudaDataType type;
  int64_t rows, cols, stride;
  int32_t count = 1;
  int64_t batch_stride = 0;

  size_t size() const { return type == CUDA_R_32F ? 4 : 2; }
  size_t matrix_bytes() const { return ((cols - 1) * stride + rows) * size(); }
  const char *matrix(const void *data, int batch) const {
    return (const char *)data + batch * batch_stride * (int64_t)size();
  }
  size_t used_bytes() const { return count * rows * cols * size(); }
  int64_t at(int batch, int64_t row, int64_t col) const { return batch * batch_stride + col * stride + row; }

  float get(const void *data, int64_t i) const {
    return type == CUDA_R_32F ? ((const float *)data)[i]
                              : (type == CUDA_R_16F ? from_fp16 : from_bf16)(((const uint16_t *)data)[i]);
  }

  void put(void *data, int64_t i, float value) const {
    if (type == CUDA_R_32F) ((float *)data)[i] = value;
    else ((uint16_t *)data)[i] = (type == CUDA_R_16F ? to_fp16 : to_bf16)(value);
  }
};

struct Preference {
  uint64_t workspace = 0;
  uint32_t reductions = CUBLASLT_REDUCTION_SCHEME_MASK, alignments[4] = {256, 256, 256, 256};
};

// An algorithm keeps the preference that the heuristic was asked with.
struct Algorithm {
  Preference promised;
  int32_t out_of_place;
};
static_assert(sizeof(Algorithm) <= sizeof(cublasLtMatmulAlgo_t));

template <class T> cublasStatus_t set(T &field, const void *value, size_t bytes) {
  if (bytes != sizeof field) return refuse(CUBLAS_STATUS_INVALID_VALUE, "an attribute of the wrong size");
  return memcpy(&field, value, bytes), CUBLAS_STATUS_SUCCESS;
}

struct Product {
  Desc desc;
  Layout a, b, c, d;

  Product(cublasLtMatmulDesc_t desc, cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c,
          cublasLtMatrixLayout_t d)
      : desc(*(Desc *)desc), a(*(Layout *)a), b(*(Layout *)b), c(*(Layout *)c), d(*(Layout *)d) {}

  int64_t depth() const { return desc.transpose_a ? a.rows : a.cols; }
  bool biased() const { return desc.epilogue & CUBLASLT_EPILOGUE_BIAS; }

  cublasStatus_t check() const {
    if (!context) return refuse(CUBLAS_STATUS_NOT_INITIALIZED, "a product on a thread with no context");
    for (const Layout &m : {a, b, c, d})
      if (m.rows < 1 || m.cols < 1 || m.stride < m.rows || m.count != d.count)
        return refuse(CUBLAS_STATUS_INVALID_VALUE, "an impossible layout");
    if ((desc.transpose_a ? a.cols : a.rows) != d.rows || (desc.transpose_b ? b.rows : b.cols) != d.cols ||
        (desc.transpose_b ? b.cols : b.rows) != depth() || c.rows != d.rows || c.cols != d.cols)
      return refuse(CUBLAS_STATUS_INVALID_VALUE, "a product of matrices that do not fit");
    bool known = a.type == CUDA_R_32F || a.type == CUDA_R_16F || (a.type == CUDA_R_16BF && capability() >= 80);
    if (!known || b.type != a.type || c.type != d.type || (d.type != a.type && d.type != CUDA_R_32F))
      return refuse(CUBLAS_STATUS_NOT_SUPPORTED, "a product of unsupported types");
    switch (desc.epilogue) {
    case CUBLASLT_EPILOGUE_DEFAULT: return CUBLAS_STATUS_SUCCESS;
    case CUBLASLT_EPILOGUE_RELU:
    case CUBLASLT_EPILOGUE_BIAS:
    case CUBLASLT_EPILOGUE_RELU_BIAS: // the library's epilogues are known to fail on a bias that is less aligned
      return setting("EPILOGUES", 1) && (uintptr_t)desc.bias % 16 == 0 ? CUBLAS_STATUS_SUCCESS
                                                                       : CUBLAS_STATUS_NOT_SUPPORTED;
    default: return refuse(CUBLAS_STATUS_INVALID_VALUE, "an unknown epilogue");
    }
  }

  void compute(float alpha, const void *A, const void *B, float beta, const void *C, void *D) const {
    int64_t m = d.rows, k = depth();
    std::vector<float> left(m * k), column(m);
    for (int batch = 0; batch < d.count; batch++) {
      for (int64_t p = 0; p < k; p++)
        for (int64_t i = 0; i < m; i++)
          left[p * m + i] = a.get(A, desc.transpose_a ? a.at(batch, p, i) : a.at(batch, i, p));
      for (int64_t j = 0; j < d.cols; j++) {
        column.assign(m, 0);
        for (int64_t p = 0; p < k; p++) {
          float right = b.get(B, desc.transpose_b ? b.at(batch, j, p) : b.at(batch, p, j));
          for (int64_t i = 0; i < m; i++) column[i] += left[p * m + i] * right;
        }
        for (int64_t i = 0; i < m; i++) {
          float value = alpha * column[i] + (beta ? beta * c.get(C, c.at(batch, i, j)) : 0) +
                        (biased() ? d.get(desc.bias, i) : 0);
          d.put(D, d.at(batch, i, j), desc.epilogue & CUBLASLT_EPILOGUE_RELU && !(value > 0) ? 0 : value);
        }
      }
    }
  }
};

// overlap goes matrix by matrix, since those of two batches may alternate.
bool overlap(const void *A, const Layout &a, const void *B, const Layout &b) {
  for (int i = 0; i < a.count; i++)
    for (int j = 0; j < b.count; j++) {
      const char *first = a.matrix(A, i), *second = b.matrix(B, j);
      if (first < second + b.matrix_bytes() && second < first + a.matrix_bytes()) return true;
    }
  return false;
}

} // namespace

EXPORT size_t cublasLtGetVersion() { return CUBLAS_VERSION; }
EXPORT const char *cublasLtGetStatusName(cublasStatus_t) { return "refused by the stand-in"; }
EXPORT cublasStatus_t cublasLtCreate(cublasLtHandle_t *made) {
  return *made = (cublasLtHandle_t)&lock, context ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}
EXPORT cublasStatus_t cublasLtDestroy(cublasLtHandle_t) {
  std::lock_guard guard(lock);
  return finish_all(), CUBLAS_STATUS_SUCCESS;
}

EXPORT cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *made, cublasComputeType_t compute,
                                               cudaDataType_t scale) {
  if (compute != CUBLAS_COMPUTE_32F || scale != CUDA_R_32F)
    return refuse(CUBLAS_STATUS_NOT_SUPPORTED, "sums that are not float32");
  return *made = (cublasLtMatmulDesc_t) new Desc, CUBLAS_STATUS_SUCCESS;
}
EXPORT cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *made, cudaDataType type, uint64_t rows,
                                                 uint64_t cols, int64_t stride) {
  return *made = (cublasLtMatrixLayout_t) new Layout{type, (int64_t)rows, (int64_t)cols, stride}, CUBLAS_STATUS_SUCCESS;
}
EXPORT cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *made) {
  return *made = (cublasLtMatmulPreference_t) new Preference, CUBLAS_STATUS_SUCCESS;
}

EXPORT cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t desc) {
  return delete (Desc *)desc, CUBLAS_STATUS_SUCCESS;
}
EXPORT cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) {
  return delete (Layout *)layout, CUBLAS_STATUS_SUCCESS;
}
EXPORT cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t p) {
  return delete (Preference *)p, CUBLAS_STATUS_SUCCESS;
}

EXPORT cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t of, cublasLtMatmulDescAttributes_t attribute,
                                                     const void *value, size_t bytes) {
  Desc &desc = *(Desc *)of;
  switch (attribute) {
  case CUBLASLT_MATMUL_DESC_TRANSA: return set(desc.transpose_a, value, bytes);
  case CUBLASLT_MATMUL_DESC_TRANSB: return set(desc.transpose_b, value, bytes);
  case CUBLASLT_MATMUL_DESC_EPILOGUE: return set(desc.epilogue, value, bytes);
  case CUBLASLT_MATMUL_DESC_BIAS_POINTER: return set(desc.bias, value, bytes);
  default: return refuse(CUBLAS_STATUS_NOT_SUPPORTED, "an attribute of a product that the stand-in lacks");
  }
}

EXPORT cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t of,
                                                       cublasLtMatrixLayoutAttribute_t attribute, const void *value,
                                                       size_t bytes) {
  switch (attribute) {
  case CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT: return set(((Layout *)of)->count, value, bytes);
  case CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET: return set(((Layout *)of)->batch_stride, value, bytes);
  default: return refuse(CUBLAS_STATUS_NOT_SUPPORTED, "an attribute of a layout that the stand-in lacks");
  }
}

EXPORT cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t of,
                                                           cublasLtMatmulPreferenceAttributes_t attribute,
                                                           const void *value, size_t bytes) {
  Preference &preference = *(Preference *)of;
  switch (attribute) {
  case CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES: return set(preference.workspace, value, bytes);
  case CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK: return set(preference.reductions, value, bytes);
  case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES: return set(preference.alignments[0], value, bytes);
  case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES: return set(preference.alignments[1], value, bytes);
  case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES: return set(preference.alignments[2], value, bytes);
  case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES: return set(preference.alignments[3], value, bytes);
  default: return refuse(CUBLAS_STATUS_NOT_SUPPORTED, "a preference that the stand-in lacks");
  }
}

EXPORT cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t, cublasLtMatmulDesc_t desc, cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
    cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d, cublasLtMatmulPreference_t preference, int wanted,
    cublasLtMatmulHeuristicResult_t results[], int *found) {
  std::lock_guard guard(lock);
  *found = 0;
  if (any_stream_captures()) return refuse(CUBLAS_STATUS_INTERNAL_ERROR, "a choice of algorithm during a capture");
  if (cublasStatus_t status = Product(desc, a, b, c, d).check()) return status;
  // The best algorithm works only in place, and the next also with C apart from D.
  *found = std::min(wanted, setting("OUT_OF_PLACE", 1) ? 2 : 1);
  for (int32_t i = 0; i < *found; i++) {
    Algorithm algorithm = {*(Preference *)preference, i};
    results[i] = {};
    memcpy(&results[i].algo, &algorithm, sizeof algorithm);
  }
  return CUBLAS_STATUS_SUCCESS;
}

EXPORT cublasStatus_t cublasLtMatmulAlgoCapGetAttribute(const cublasLtMatmulAlgo_t *algorithm,
                                                        cublasLtMatmulAlgoCapAttributes_t attribute, void *value,
                                                        size_t bytes, size_t *written) {
  if (attribute != CUBLASLT_ALGO_CAP_OUT_OF_PLACE_RESULT_SUPPORT || bytes != sizeof(int32_t))
    return refuse(CUBLAS_STATUS_INVALID_VALUE, "a capability that the stand-in lacks, or of the wrong size");
  memcpy(value, &((const Algorithm *)algorithm)->out_of_place, bytes);
  *written = bytes;
  return CUBLAS_STATUS_SUCCESS;
}

EXPORT cublasStatus_t cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t desc, const void *alpha, const void *A,
                                     cublasLtMatrixLayout_t a, const void *B, cublasLtMatrixLayout_t b,
                                     const void *beta, const void *C, cublasLtMatrixLayout_t c, void *D,
                                     cublasLtMatrixLayout_t d, const cublasLtMatmulAlgo_t *algorithm, void *workspace,
                                     size_t workspace_bytes, cudaStream_t stream) {
  std::lock_guard guard(lock);
  Product p(desc, a, b, c, d);
  if (cublasStatus_t status = p.check()) return status;
  const auto &[promised, out_of_place] = *(const Algorithm *)algorithm;
  if (C != D && !out_of_place)
    return refuse(CUBLAS_STATUS_NOT_SUPPORTED, "C apart from D, for an algorithm that works only in place");
  if ((uintptr_t)workspace % 256 || workspace_bytes < promised.workspace ||
      !is_device_memory(workspace, workspace_bytes))
    return refuse(CUBLAS_STATUS_INVALID_VALUE, "a workspace that is misaligned or too small");
  const uint32_t *alignment = promised.alignments;
  for (auto [data, m] : {std::pair(A, p.a), {B, p.b}, {C, p.c}, {D, p.d}}) {
    if (((uintptr_t)data | m.batch_stride * m.size()) % std::max<size_t>(m.size(), *alignment++))
      return refuse(CUBLAS_STATUS_NOT_SUPPORTED, "a matrix that is less aligned than its algorithm needs");
    for (int batch = 0; batch < m.count; batch++)
      if (!is_device_memory(m.matrix(data, batch), m.matrix_bytes()))
        return refuse(CUBLAS_STATUS_EXECUTION_FAILED, "a matrix outside every allocation");
  }
  if (p.biased() && !is_device_memory(p.desc.bias, p.d.rows * p.d.size()))
    return refuse(CUBLAS_STATUS_INVALID_VALUE, "a bias outside every allocation");
  if (overlap(D, p.d, A, p.a) || overlap(D, p.d, B, p.b) || (C != D && overlap(D, p.d, C, p.c)))
    return refuse(CUBLAS_STATUS_INVALID_VALUE, "a product that overwrites its operands");
  counts["direct launches"]++;
  CUresult error = enqueue(stream, [=, alpha = *(const float *)alpha, beta = *(const float *)beta] {
    counts["products"]++, counts["product flops"] += 2. * p.d.count * p.d.rows * p.d.cols * p.depth();
    counts["product bytes"] += p.a.used_bytes() + p.b.used_bytes() + p.d.used_bytes() * (beta ? 2 : 1);
    counts["product rows"] += p.d.cols * p.d.count;
    if (!count_only() && !setting("SKIP_PRODUCTS", 0)) p.compute(alpha, A, B, beta, C, D);
    return CUDA_SUCCESS;
  });
  return error ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
}
