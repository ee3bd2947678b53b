//go:build gpu

package nvidia

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/ebitengine/purego"
)

const (
	ncclByte  = 1 // ncclUint8
	ncclFloat = 7 // ncclFloat32
	ncclPlus  = 0 // ncclSum
)

// ID is an ncclUniqueId, which is passed by value.
type ID struct{ Bytes [128]byte }

type ncclFunctions struct {
	Version   func(version *int32) int32 `c:"ncclGetVersion"`
	ErrorText func(result int32) *byte   `c:"ncclGetErrorString"`
	LastError func(comm Handle) *byte    `c:"ncclGetLastError"`

	NewID   func(id *ID) int32                                      `c:"ncclGetUniqueId"`
	Join    func(comm *Handle, size int32, id ID, rank int32) int32 `c:"ncclCommInitRank"`
	Fault   func(comm Handle, result *int32) int32                  `c:"ncclCommGetAsyncError"`
	Destroy func(comm Handle) int32                                 `c:"ncclCommDestroy"`
	Abort   func(comm Handle) int32                                 `c:"ncclCommAbort"`

	StartGroup func() int32 `c:"ncclGroupStart"`
	EndGroup   func() int32 `c:"ncclGroupEnd"`

	Reduce    func(from, into Handle, count uint64, of, operation int32, comm, stream Handle) int32 `c:"ncclAllReduce"`
	Broadcast func(from, into Handle, count uint64, of, root int32, comm, stream Handle) int32      `c:"ncclBroadcast"`
}

// NCCL is NVIDIA's library of sums between cards.
type NCCL struct{ call ncclFunctions }

// NCCLVariable names the environment variable that gives the library, or its folder.
const NCCLVariable = "TOLK_NCCL"

// OpenNCCL loads the library, once.
var OpenNCCL = sync.OnceValues(func() (*NCCL, error) { return findNCCL(os.Getenv(NCCLVariable)) })

func findNCCL(chosen string) (n *NCCL, err error) {
	const name = "libnccl.so.2"
	for _, path := range candidates(chosen, name) {
		var library uintptr
		if library, err = purego.Dlopen(path, purego.RTLD_NOW); err != nil {
			continue
		}
		n = &NCCL{}
		if err := bind(&n.call, library); err != nil {
			return nil, fmt.Errorf("%s is too old (%w); set %s to the folder of NCCL 2.13 or newer", path, err, NCCLVariable)
		}
		return n, nil
	}
	if chosen != "" {
		return nil, fmt.Errorf("%s does not lead to NCCL (%w); set it to the folder of %s, or unset it",
			NCCLVariable, err, name)
	}
	return nil, fmt.Errorf("several GPUs need NVIDIA's %s; run pip install nvidia-nccl-cu12, "+
		"and if tolk still does not find it, set %s to its folder", name, NCCLVariable)
}

// Version returns the library's, such as 2.27.3.
func (n *NCCL) Version() string {
	var v int32
	n.call.Version(&v)
	return fmt.Sprintf("%d.%d.%d", v/10000, v/100%100, v%100)
}

func (n *NCCL) check(result int32) error {
	if result == 0 {
		return nil
	}
	return fmt.Errorf("NCCL: %s [%s]", goString(n.call.ErrorText(result)), goString(n.call.LastError(0)))
}

// NewID opens the meeting place of a [Communicator]'s ranks.
func (n *NCCL) NewID() (id ID, err error) {
	err = n.check(n.call.NewID(&id))
	return id, err
}

// Communicator is one rank's end of a set of linked cards. Any thread may call its methods.
type Communicator struct {
	nccl *NCCL

	mu     sync.Mutex // NCCL allows one thread on a communicator at a time
	handle Handle
	ended  bool
}

// Join links the card of the thread's context, and waits for all ranks to do so.
func (n *NCCL) Join(id ID, rank, size int) (*Communicator, error) {
	c := &Communicator{nccl: n}
	return c, n.check(n.call.Join(&c.handle, int32(size), id, int32(rank)))
}

// Floats is a range of float32 on the device.
type Floats struct {
	Start Handle
	Count int
}

// StartSum puts on a stream the sums of some ranges, in place and as one launch.
func (c *Communicator) StartSum(stream Handle, ranges []Floats) error {
	return c.group(func(call *ncclFunctions) (result int32) {
		for _, r := range ranges {
			reduced := call.Reduce(r.Start, r.Start, uint64(r.Count), ncclFloat, ncclPlus, c.handle, stream)
			result = cmp.Or(result, reduced)
		}
		return result
	})
}

// StartAssembly puts on a stream the copies that give all ranks rank r's bytes from bounds[r] up to bounds[r+1].
func (c *Communicator) StartAssembly(stream Handle, bounds []Handle) error {
	return c.group(func(call *ncclFunctions) (result int32) {
		for rank, start := range bounds[:len(bounds)-1] {
			bytes := uint64(bounds[rank+1] - start)
			if bytes > 0 {
				result = cmp.Or(result, call.Broadcast(start, start, bytes, ncclByte, int32(rank), c.handle, stream))
			}
		}
		return result
	})
}

// group makes one launch of some calls. The caller keeps to its thread.
func (c *Communicator) group(calls func(*ncclFunctions) int32) error {
	return c.use(func(call *ncclFunctions) int32 {
		if result := call.StartGroup(); result != 0 {
			return result
		}
		result := calls(call)
		return cmp.Or(result, call.EndGroup())
	})
}

var errEnded = errors.New("NCCL: the link to the other GPUs has ended")

func (c *Communicator) use(work func(*ncclFunctions) int32) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended {
		return errEnded
	}
	return c.nccl.check(work(&c.nccl.call))
}

// Fault returns an error, such as a lost connection, that started work has met.
func (c *Communicator) Fault() error {
	return c.use(func(call *ncclFunctions) int32 {
		var fault int32
		result := call.Fault(c.handle, &fault)
		return cmp.Or(result, fault)
	})
}

// Abort ends the communicator and the work that it has on the card, whose results then mean nothing.
func (c *Communicator) Abort() error { return c.end(c.nccl.call.Abort) }

// Close may wait for the other ranks to close theirs. After a fault it would wait for ever, so it then aborts.
func (c *Communicator) Close() error {
	if c.Fault() != nil {
		return c.Abort()
	}
	return c.end(c.nccl.call.Destroy)
}

func (c *Communicator) end(with func(Handle) int32) error {
	err := c.use(func(*ncclFunctions) int32 {
		c.ended = true
		return with(c.handle)
	})
	if errors.Is(err, errEnded) {
		return nil
	}
	return err
}
