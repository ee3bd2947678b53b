//go:build gpu

// Command standin builds a stand-in for NVIDIA's driver, cuBLASLt and NCCL, and prints its folder. With that
// folder in LD_LIBRARY_PATH, a GPU build runs its kernels' own source on the host. Run it in the
// repository's root; it needs g++ and scripts/setup-cuda 12 nccl.
//
// It catches an access outside an allocation, misalignment, a missing or divergent barrier, a result
// that depends on the order of blocks or of a graph's branches, a wait during a capture, pinned memory
// that is reused too soon, and a product that cuBLASLt's manual rules out. It runs no PTX and shows nothing
// about speed.
//
// STANDIN_CAPABILITY (90), STANDIN_DRIVER (12090), STANDIN_DEVICES (1) and STANDIN_MEGABYTES (1024)
// describe the machine. STANDIN_EPILOGUES=0 refuses epilogues, and STANDIN_COUNT_ONLY=1 computes nothing.
// STANDIN_CUT_AT_SUM=N loses the connection between cards at that sum.
// Built with STANDIN_TRAFFIC=1, it counts the bytes that kernels load and store, and checks no alignment.
package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tolk-mt/tolk/internal/engine/cuda/kernels"
	"github.com/tolk-mt/tolk/internal/engine/cuda/toolkit"
)

const (
	kernelFolder = "internal/engine/cuda/kernels"
	sourceFolder = "internal/engine/cuda/standin/src"
)

var (
	common = []string{
		"-std=c++17", "-fPIC", "-fvisibility=hidden", "-fno-strict-aliasing", "-fcf-protection=none", "-mf16c",
		"-I" + sourceFolder, "-I" + kernelFolder, "-I" + toolkit.Headers("12"),
	}
	checked = []string{"-O1", "-fsanitize=alignment,bounds", "-fsanitize-undefined-trap-on-error"}
	counted = []string{"-O2", "-fsanitize=thread", "--param=tsan-instrument-func-entry-exit=0"}
	entry   = regexp.MustCompile(`\.entry (\w+)\(`)
)

// unit is one run of the compiler.
type unit struct {
	source  string
	options []string
}

func main() {
	log.SetFlags(0)
	folder := toolkit.Folder("standin")
	if err := build(folder); err != nil {
		log.Fatal("standin: ", err)
	}
	fmt.Println(folder)
}

func build(folder string) error {
	units, err := listUnits()
	if err = errors.Join(err, os.MkdirAll(folder, 0o755)); err != nil {
		return err
	}
	objects := make([]string, len(units))
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for i, u := range units {
		group.Go(func() (err error) { objects[i], err = u.compile(folder); return err })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	library := filepath.Join(folder, "libcuda.so.1")
	linking := []string{"-shared", "-Wl,-soname,libcuda.so.1", "-o", library + ".new"}
	if _, err := compiler("", slices.Concat(objects, linking)...); err != nil {
		return err
	}
	for _, name := range []string{"libcublasLt.so.12", "libnccl.so.2"} {
		if err := os.Symlink("libcuda.so.1", filepath.Join(folder, name)); err != nil && !errors.Is(err, os.ErrExist) {
			return err
		}
	}
	all, _ := filepath.Glob(filepath.Join(folder, "*.o"))
	for _, object := range all {
		if !slices.Contains(objects, object) {
			err = errors.Join(err, os.Remove(object))
		}
	}
	return errors.Join(err, os.Rename(library+".new", library))
}

// listUnits returns the stand-in's own sources, and each module with the kernels that its PTX has.
func listUnits() ([]unit, error) {
	var units []unit
	instrumented := checked
	if os.Getenv("STANDIN_TRAFFIC") == "1" {
		instrumented = counted
	}
	for _, m := range kernels.Modules() {
		ptx, err := m.PTX()
		if err != nil {
			return nil, err
		}
		source := fmt.Appendf(nil, "#define MODULE %q\n#include \"language.h\"\nnamespace {\n#include %q\n", m, m.Source())
		for _, match := range entry.FindAllStringSubmatch(ptx, -1) {
			source = fmt.Appendf(source, "ENROL(%s)\n", match[1])
		}
		units = append(units, unit{string(source) + "}\n", slices.Concat(common, instrumented, m.Defines())})
	}
	for _, name := range []string{"blas", "device", "graphs", "memory", "nccl", "streams", "threads", "traffic"} {
		units = append(units, unit{
			fmt.Sprintf("#include \"%s.cpp\"\n", name), slices.Concat(common, []string{"-O3", "-I" + toolkit.NCCLHeaders()}),
		})
	}
	return units, nil
}

// compile names the object after all that it is made from, and so makes it only once.
func (u unit) compile(folder string) (string, error) {
	expanded, err := compiler(u.source, slices.Concat(u.options, []string{"-E", "-P", "-xc++", "-"})...)
	if err != nil {
		return "", err
	}
	object := filepath.Join(folder, fmt.Sprintf("%.8x.o", sha256.Sum256(fmt.Append(expanded, u.options))))
	if _, err := os.Stat(object); err == nil {
		return object, nil
	}
	compiling := []string{"-c", "-xc++", "-", "-o", object + ".new"}
	if _, err := compiler(u.source, slices.Concat(u.options, compiling)...); err != nil {
		return "", err
	}
	return object, os.Rename(object+".new", object)
}

func compiler(input string, args ...string) ([]byte, error) {
	command := exec.Command("g++", args...)
	command.Stdin, command.Stderr = strings.NewReader(input), os.Stderr
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("g++: %w", err)
	}
	return output, nil
}
