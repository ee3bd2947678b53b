//go:build (amd64 || arm64) && !static

package collective

import (
	"fmt"
	"os"
	"reflect"
	"syscall"
	"time"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// libraryName is that of Open MPI 3 to 5.
const libraryName = "libmpi.so.40"

// StopSignal is one that mpirun passes on to the ranks. After SIGINT or SIGTERM it soon kills them.
var StopSignal os.Signal = syscall.SIGUSR1

func load() (*library, error) {
	opened, err := purego.Dlopen(libraryName, purego.RTLD_NOW|purego.RTLD_GLOBAL) // its plug-ins need its symbols
	if err != nil {
		return nil, fmt.Errorf("cannot load Open MPI (%w); install it, or put the folder of %s in LD_LIBRARY_PATH",
			err, libraryName)
	}
	mpi := &library{}
	for field, value := range reflect.ValueOf(mpi).Elem().Fields() {
		address, err := purego.Dlsym(opened, field.Tag.Get("c"))
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s is not Open MPI's (%w); put Open MPI first in LD_LIBRARY_PATH", libraryName, err)
		case field.Type.Kind() == reflect.Func:
			purego.RegisterFunc(value.Addr().Interface(), address)
		default:
			value.SetUint(uint64(address))
		}
	}
	return mpi, nil
}

// pause sleeps for about that long, where time.Sleep would take a millisecond or more.
func pause(d time.Duration) {
	_ = unix.Nanosleep(new(unix.NsecToTimespec(int64(d))), nil) // a signal only shortens it
}

// cores names the cores that this process may use.
func cores() string {
	var set unix.CPUSet
	_ = unix.SchedGetaffinity(0, &set) // left empty, it is the same for all ranks, which then share the machine
	return fmt.Sprint(set)
}

// apart keeps the terminal's Ctrl-C from mpirun, and ends mpirun if this process is killed.
func apart() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}
