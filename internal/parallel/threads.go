package parallel

import "fmt"

// MaxThreads is the most threads that any work may be given.
const MaxThreads = 1024

// CheckThreads refuses a number of threads that is negative or absurd. Zero stands for all cores.
func CheckThreads(threads int) error {
	if threads < 0 || threads > MaxThreads {
		return fmt.Errorf("cannot run on %d threads; choose from 1 to %d, or 0 for all cores", threads, MaxThreads)
	}
	return nil
}
