package collective

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"time"
)

// Launched returns the number of ranks that this process was started among, which is 1 without a launcher.
func Launched() int {
	variables := []string{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}
	if os.Getenv("SLURM_PTY_PORT") == "" { // or else this is an interactive shell's command
		variables = append(variables, "SLURM_STEP_NUM_TASKS")
	}
	for _, variable := range variables {
		if size, err := strconv.Atoi(os.Getenv(variable)); err == nil && size > 0 {
			return size
		}
	}
	return 1
}

// checkLauncher refuses tasks that srun has given no way to find each other.
func checkLauncher() error {
	if os.Getenv("PMIX_RANK")+os.Getenv("PMI_RANK") != "" {
		return nil
	}
	return fmt.Errorf("srun started %d tasks that cannot find each other; "+
		"give it --mpi=pmix, or for separate runs unset SLURM_STEP_NUM_TASKS", Launched())
}

// offTheNetwork keeps Open MPI to shared memory and loopback, unless the user's environment says otherwise.
var offTheNetwork = []string{"OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader", "OMPI_MCA_oob_tcp_if_include=lo"}

// Launch runs this program's command again as ranks on this machine, with more variables in their
// environment. Once ctx ends, they are sent [StopSignal].
func Launch(ctx context.Context, ranks int, variables ...string) error {
	if _, err := load(); err != nil {
		return err
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	args := []string{
		"-np", strconv.Itoa(ranks), "--host", fmt.Sprint("localhost:", ranks), "--oversubscribe",
		"--bind-to", "none", "--stdin", "none",
	}
	if os.Geteuid() == 0 { // as in most containers
		args = append(args, "--allow-run-as-root")
	}
	mpirun := exec.Command("mpirun", append(append(args, program), os.Args[1:]...)...)
	mpirun.Env = slices.Concat(offTheNetwork, os.Environ(), variables)
	mpirun.Stdout, mpirun.Stderr, mpirun.SysProcAttr = os.Stdout, os.Stderr, apart()
	runtime.LockOSThread() // mpirun ends with the thread that started it
	defer runtime.UnlockOSThread()
	if err := mpirun.Start(); errors.Is(err, exec.ErrNotFound) {
		return errors.New("several GPUs need Open MPI's mpirun, which is not in PATH; " +
			"install it (openmpi-bin on Debian and Ubuntu)")
	} else if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() {
		for mpirun.Process.Signal(StopSignal) == nil { // a rank that is only starting misses it
			time.Sleep(5 * time.Second)
		}
	})()
	if err := mpirun.Wait(); err != nil {
		return fmt.Errorf("the ranks failed (mpirun: %w)", err)
	}
	return nil
}
