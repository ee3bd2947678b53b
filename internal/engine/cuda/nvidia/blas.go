//go:build gpu

package nvidia

import (
	"fmt"
	"os"
	"unsafe"

	"github.com/ebitengine/purego"
)

// DataType is the type of a matrix's elements.
type DataType int32

// The types that products take.
const (
	Float32  DataType = 0  // CUDA_R_32F
	Float16  DataType = 2  // CUDA_R_16F
	BFloat16 DataType = 14 // CUDA_R_16BF
)

// Epilogue is what a product does to its result.
type Epilogue uint32

// The epilogues. Bias and ReLU may be combined.
const (
	Plain Epilogue = 1 // CUBLASLT_EPILOGUE_DEFAULT
	ReLU  Epilogue = 2 // CUBLASLT_EPILOGUE_RELU
	Bias  Epilogue = 4 // CUBLASLT_EPILOGUE_BIAS
)

const (
	compute32       = 68 // CUBLAS_COMPUTE_32F
	asStored        = 0  // CUBLAS_OP_N
	transposed      = 1  // CUBLAS_OP_T
	reduceInFloat32 = 2  // CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE
	reduceAnyhow    = 7  // CUBLASLT_REDUCTION_SCHEME_MASK

	descTransposeA = 3 // CUBLASLT_MATMUL_DESC_TRANSA
	descTransposeB = 4 // CUBLASLT_MATMUL_DESC_TRANSB
	descEpilogue   = 7 // CUBLASLT_MATMUL_DESC_EPILOGUE
	descBias       = 8 // CUBLASLT_MATMUL_DESC_BIAS_POINTER

	layoutBatchCount  = 5 // CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT
	layoutBatchStride = 6 // CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET

	preferWorkspace  = 1 // CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES
	preferReductions = 3 // CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK
	preferAlignmentA = 5 // CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES
	preferAlignmentB = 6 // CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES
	preferAlignmentC = 7 // CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES
	preferAlignmentD = 8 // CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES

	canWorkOutOfPlace = 4 // CUBLASLT_ALGO_CAP_OUT_OF_PLACE_RESULT_SUPPORT

	statusNotSupported = 15 // CUBLAS_STATUS_NOT_SUPPORTED
)

// heuristic is a cublasLtMatmulHeuristicResult_t.
type heuristic struct {
	Algorithm [8]uint64 `c:"algo"`
	Workspace uint64    `c:"workspaceSize"`
	State     int32     `c:"state"`
	Waves     float32   `c:"wavesCount"`
	Reserved  [4]int32  `c:"reserved"`
}

type setter = func(of Handle, attribute int32, value unsafe.Pointer, bytes uint64) int32

type blasFunctions struct {
	Version    func() uint64              `c:"cublasLtGetVersion"`
	StatusName func(status int32) *byte   `c:"cublasLtGetStatusName"`
	Create     func(handle *Handle) int32 `c:"cublasLtCreate"`
	Destroy    func(handle Handle) int32  `c:"cublasLtDestroy"`

	CreateDesc  func(desc *Handle, compute int32, scale DataType) int32 `c:"cublasLtMatmulDescCreate"`
	SetDesc     setter                                                  `c:"cublasLtMatmulDescSetAttribute"`
	DestroyDesc func(desc Handle) int32                                 `c:"cublasLtMatmulDescDestroy"`

	CreateLayout func(layout *Handle, t DataType, rows, cols uint64, stride int64) int32 `c:"cublasLtMatrixLayoutCreate"`

	SetLayout     setter                    `c:"cublasLtMatrixLayoutSetAttribute"`
	DestroyLayout func(layout Handle) int32 `c:"cublasLtMatrixLayoutDestroy"`

	CreatePreference  func(preference *Handle) int32 `c:"cublasLtMatmulPreferenceCreate"`
	SetPreference     setter                         `c:"cublasLtMatmulPreferenceSetAttribute"`
	DestroyPreference func(preference Handle) int32  `c:"cublasLtMatmulPreferenceDestroy"`

	Choose func(handle, desc, a, b, c, d, preference Handle, wanted int32,
		results *heuristic, found *int32) int32 `c:"cublasLtMatmulAlgoGetHeuristic"`

	Capability func(algorithm *[8]uint64, attribute int32, value unsafe.Pointer, bytes uint64,
		written *uint64) int32 `c:"cublasLtMatmulAlgoCapGetAttribute"`

	Multiply func(handle, desc Handle, alpha *float32, a, aLayout, b, bLayout Handle,
		beta *float32, c, cLayout, d, dLayout Handle, algorithm *[8]uint64,
		workspace Handle, workspaceBytes uint64, stream Handle) int32 `c:"cublasLtMatmul"`
}

// BLAS is cuBLASLt.
type BLAS struct {
	// Path is the name under which the library was found.
	Path string
	call blasFunctions
}

// PathVariable names the environment variable that gives the library, or its folder.
const PathVariable = "TOLK_CUBLAS"

// OpenBLAS loads the newest cuBLASLt that suits a driver and a card's compute capability.
func OpenBLAS(driverVersion, capability int) (*BLAS, error) {
	names := []string{"libcublasLt.so.12"}
	if driverVersion >= 13000 && capability >= 75 {
		names = []string{"libcublasLt.so.13", "libcublasLt.so.12"}
	}
	chosen := os.Getenv(PathVariable)
	var last error
	for _, path := range candidates(chosen, names...) {
		blas, err := loadBLAS(path)
		if last = err; err == nil {
			return blas, nil
		}
	}
	if chosen != "" {
		return nil, fmt.Errorf("%s does not lead to a cuBLASLt for this driver (%w); "+
			"set it to the folder of %s, or unset it",
			PathVariable, last, names[0])
	}
	return nil, fmt.Errorf("NVIDIA's %s is missing; install the CUDA toolkit or run pip install nvidia-cublas-cu12, "+
		"and if tolk still does not find it, set %s to its folder", names[len(names)-1], PathVariable)
}

func loadBLAS(path string) (*BLAS, error) {
	library, err := purego.Dlopen(path, purego.RTLD_NOW)
	if err != nil {
		return nil, err
	}
	blas := &BLAS{Path: path}
	return blas, bind(&blas.call, library)
}

// Version returns the library's, such as 12.9.2.
func (b *BLAS) Version() string {
	v := b.call.Version()
	return fmt.Sprintf("%d.%d.%d", v/10000, v/100%100, v%100)
}

func (b *BLAS) check(status int32) error {
	if status == 0 {
		return nil
	}
	return fmt.Errorf("cuBLASLt: %s", goString(b.call.StatusName(status)))
}
