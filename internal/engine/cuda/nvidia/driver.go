//go:build gpu

// Package nvidia opens NVIDIA's driver, cuBLASLt and NCCL at run time, for the calls that gorgonia.org/cu lacks.
//
// The tag of each function, and the comment of each constant, is its name in NVIDIA's headers. A test
// compares them all with the headers of CUDA 12 and 13.
package nvidia

import (
	"errors"
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

// Handle is a pointer that only the libraries look into, or an address on the device.
type Handle uintptr

// Constants of the driver.
const (
	// CaptureRelaxed lets cuBLASLt load its kernels while a stream is being captured.
	CaptureRelaxed = 2 // CU_STREAM_CAPTURE_MODE_RELAXED

	errorStub     = 34  // CUDA_ERROR_STUB_LIBRARY
	errorNoDevice = 100 // CUDA_ERROR_NO_DEVICE
	errorMismatch = 803 // CUDA_ERROR_SYSTEM_DRIVER_MISMATCH
)

// Driver is libcuda. Its calls return a code for [Driver.Check].
type Driver struct {
	// Version is that of the newest CUDA that the driver runs, as 12040 for 12.4.
	Version int

	Init             func(flags uint32) int32                             `c:"cuInit"`
	GetVersion       func(version *int32) int32                           `c:"cuDriverGetVersion"`
	ErrorName        func(code int32, name **byte) int32                  `c:"cuGetErrorName"`
	AllocPinned      func(memory *unsafe.Pointer, bytes uint64) int32     `c:"cuMemAllocHost_v2"`
	BeginCapture     func(stream Handle, mode int32) int32                `c:"cuStreamBeginCapture_v2"`
	EndCapture       func(stream Handle, graph *Handle) int32             `c:"cuStreamEndCapture"`
	Instantiate      func(exec *Handle, graph Handle, flags uint64) int32 `c:"cuGraphInstantiateWithFlags"`
	LaunchGraph      func(exec, stream Handle) int32                      `c:"cuGraphLaunch"`
	DestroyGraph     func(graph Handle) int32                             `c:"cuGraphDestroy"`
	DestroyGraphExec func(exec Handle) int32                              `c:"cuGraphExecDestroy"`
}

// ErrAbsent is wrapped by the errors that mean that there is no GPU, as opposed to one that does not work.
var ErrAbsent = errors.New("no NVIDIA GPU is available")

// oldestDriver is the CUDA version of the embedded PTX.
const oldestDriver = 12000

// OpenDriver loads and starts the driver, once.
var OpenDriver = sync.OnceValues(func() (*Driver, error) {
	library, err := purego.Dlopen("libcuda.so.1", purego.RTLD_NOW)
	if err != nil {
		return nil, fmt.Errorf("%w: the driver's libcuda.so.1 is missing; "+
			"install NVIDIA's driver, or start the container with --gpus all", ErrAbsent)
	}
	d := &Driver{}
	var version int32
	unbound := bind(d, library)
	if d.GetVersion != nil {
		d.GetVersion(&version)
	}
	if d.Version = int(version); unbound != nil || d.Version > 0 && d.Version < oldestDriver {
		return nil, fmt.Errorf("the NVIDIA driver runs CUDA %s, and tolk needs %s; install driver 525 or newer",
			Release(d.Version), Release(oldestDriver))
	}
	switch code := d.Init(0); code {
	case 0:
		return d, nil
	case errorNoDevice:
		return nil, fmt.Errorf("%w: the driver finds none; check CUDA_VISIBLE_DEVICES, or ask the scheduler for a GPU",
			ErrAbsent)
	case errorStub:
		return nil, fmt.Errorf("%w: libcuda.so.1 is the toolkit's stub; take its stubs folder out of LD_LIBRARY_PATH",
			ErrAbsent)
	case errorMismatch:
		return nil, errors.New("the NVIDIA driver's library and its kernel module differ in version; " +
			"restart the machine, or reinstall the driver")
	default:
		return nil, fmt.Errorf("the NVIDIA driver does not start (%w); see what nvidia-smi says", d.Check(code))
	}
})

// Release writes a version such as 12040 as 12.4.
func Release(version int) string { return fmt.Sprintf("%d.%d", version/1000, version%1000/10) }

// Check turns the code of a call into an error.
func (d *Driver) Check(code int32) error {
	if code == 0 {
		return nil
	}
	var name *byte
	d.ErrorName(code, &name)
	return fmt.Errorf("error %d %s", code, goString(name))
}

func goString(text *byte) string {
	length := 0
	for text != nil && *(*byte)(unsafe.Add(unsafe.Pointer(text), length)) != 0 {
		length++
	}
	return string(unsafe.Slice(text, length))
}

// bind sets the tagged fields of a struct to a library's functions.
func bind(functions any, library uintptr) (missing error) {
	for field, value := range reflect.ValueOf(functions).Elem().Fields() {
		if name := field.Tag.Get("c"); name == "" {
			continue
		} else if address, err := purego.Dlsym(library, name); err != nil {
			missing = err
		} else {
			purego.RegisterFunc(value.Addr().Interface(), address)
		}
	}
	return missing
}
