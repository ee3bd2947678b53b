package kernel

import "unsafe"

// Device owns memory and runs kernels. Its methods are safe for concurrent use, but a program and
// the tensors that it writes belong to one caller. Each caller's work takes effect in order.
type Device interface {
	// Name describes the hardware and the precision, for people.
	Name() string
	// Precision names that of its matrix products: "float32", "bf16", "fp16" or "int8".
	Precision() string
	// Limits says what callers should size their work by.
	Limits() Limits
	// SizeOf returns the bytes that one element takes in a buffer.
	SizeOf(Type) int
	// Alloc returns zeroed memory: for tensors of type Weight, or for tensors of any other types.
	Alloc(bytes int, weights bool) (Buffer, error)
	// Upload copies host elements to the start of t. The caller may reuse them at once.
	Upload(t *Tensor, host []byte) error
	// Download waits for earlier work and copies the start of t to the host.
	Download(t *Tensor, host []byte) error
	// Compile prepares kernels whose tensors have all been placed.
	Compile(kernels []Kernel) (Program, error)
	// Run starts the programs, one after another. It need not wait for them.
	Run(frame *Frame, programs ...Program) error
	// Close releases the device.
	Close() error
}

// Limits describes a device's capacity.
type Limits struct {
	// Memory is the bytes that can still be allocated.
	Memory int64
	// SharesHostMemory says that what the host allocates comes out of Memory too.
	SharesHostMemory bool
	// WeightBytes is what one trained weight costs, the device's own copies included.
	WeightBytes int
	// Lanes is the number of programs worth running at once.
	Lanes int
	// PassRows is the rows beyond which a training pass gains no speed; 0 if there is no such point.
	PassRows int
	// SearchRows is the number of hypotheses worth advancing in one decoding step.
	SearchRows int
	// Overlaps says that kernels which share no memory run side by side, and that launches are dear.
	Overlaps bool
}

// Fetcher is a device on which waiting for results is dear.
type Fetcher interface {
	// RunAndFetch is [Device.Run] and then [Device.Download] of Float or Int tensors, with one wait,
	// which is not for the work that other callers start meanwhile.
	RunAndFetch(frame *Frame, programs []Program, results []Result) error
}

// Result is a tensor and the host's memory for the start of it.
type Result struct {
	Tensor *Tensor
	Host   []byte
}

// RunAndDownload does what a [Fetcher] does on any device, with a wait for each result.
func RunAndDownload(device Device, frame *Frame, programs []Program, results []Result) error {
	if err := device.Run(frame, programs...); err != nil {
		return err
	}
	for _, r := range results {
		if err := device.Download(r.Tensor, r.Host); err != nil {
			return err
		}
	}
	return nil
}

// Link joins a device to those of other processes, the ranks. Each makes the same calls in the same order.
type Link interface {
	// StartSum replaces Float tensors by their sums over the ranks, which all get the same bits. It
	// follows the work started so far, and runs beside later work, which must leave those tensors alone.
	StartSum(tensors ...*Tensor) error
	// Await makes later work follow the sums.
	Await() error
}

// Linker is a device that has a library of its own for a [Link]. The link lasts as long as the device.
type Linker interface {
	// LinkKind loads the library, and describes all that linked devices must have in common.
	LinkKind() (string, error)
	// NewLinkID is called on one rank.
	NewLinkID() ([]byte, error)
	// Link waits for all ranks to call it with that id. A fault after which they would wait for ever goes to failed.
	Link(id []byte, rank, size int, failed func(error)) (Link, error)
}

// Buffer is a block of device memory.
type Buffer interface{ Free() }

// Program is a compiled list of kernels.
type Program interface{ Free() }

// Element is a tensor's element as the host holds it.
type Element interface{ float32 | int32 }

// Bytes returns the memory of host elements, for [Device.Upload] and [Device.Download].
func Bytes[E Element](elements []E) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(elements))), 4*len(elements))
}

// NewTensor returns a zeroed tensor with a buffer of its own.
func NewTensor(device Device, layout Layout) (*Tensor, error) {
	buffer, err := device.Alloc(layout.Size()*device.SizeOf(layout.Type), layout.Type == Weight)
	return &Tensor{Layout: layout, Buffer: buffer}, err
}
