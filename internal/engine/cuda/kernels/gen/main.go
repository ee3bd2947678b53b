//go:build gpu

// Command gen compiles the kernels in the working folder to PTX, with the NVRTC that
// scripts/setup-cuda pins. It rewrites only the files whose PTX has changed.
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/ebitengine/purego"

	"github.com/tolk-mt/tolk/internal/engine/cuda/kernels"
	"github.com/tolk-mt/tolk/internal/engine/cuda/toolkit"
)

func main() {
	log.SetFlags(0)
	// NVRTC opens its builtins by their bare name, which finds them only if they are loaded already.
	var library uintptr
	for _, name := range []string{"libnvrtc-builtins.so.12.0", "libnvrtc.so.12"} {
		var err error
		if library, err = purego.Dlopen(filepath.Join(toolkit.Folder("nvrtc"), "lib", name), purego.RTLD_NOW); err != nil {
			log.Fatalf("%v; run scripts/setup-cuda nvrtc", err)
		}
	}
	for _, m := range kernels.Modules() {
		if err := update(library, m); err != nil {
			log.Fatalf("%s: %v", m, err)
		}
	}
}

func update(library uintptr, m kernels.Module) error {
	ptx, err := compile(library, m)
	if err != nil {
		return err
	}
	ptx = fmt.Sprintf("// %s\n%s", m, ptx)
	if embedded, _ := m.PTX(); embedded == ptx {
		return nil
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err = w.Write([]byte(ptx))
	return errors.Join(err, w.Close(), os.WriteFile(m.File(), packed.Bytes(), 0o644))
}

func compile(library uintptr, m kernels.Module) (string, error) {
	source, err := os.ReadFile(m.Source())
	if err != nil {
		return "", err
	}
	var (
		create  func(program *uintptr, source, name string, headers int32, contents, names uintptr) int32
		build   func(program uintptr, count int32, options **byte) int32
		program uintptr
		options []*byte
	)
	purego.RegisterLibFunc(&create, library, "nvrtcCreateProgram")
	purego.RegisterLibFunc(&build, library, "nvrtcCompileProgram")
	for _, option := range append(m.Defines(), "-I.", "-std=c++17", fmt.Sprint("-arch=compute_", m.Capability())) {
		options = append(options, &append([]byte(option), 0)[0])
	}
	if create(&program, string(source), m.Source(), 0, 0, 0) != 0 ||
		build(program, int32(len(options)), &options[0]) != 0 {
		return "", errors.New(text(library, program, "nvrtcGetProgramLog"))
	}
	return text(library, program, "nvrtcGetPTX"), nil
}

// text calls one of NVRTC's pairs of functions that give the size of a string and then the string.
func text(library, program uintptr, getter string) string {
	var (
		measure func(program uintptr, size *uint64) int32
		get     func(program uintptr, into *byte) int32
		size    uint64
	)
	purego.RegisterLibFunc(&measure, library, getter+"Size")
	purego.RegisterLibFunc(&get, library, getter)
	measure(program, &size)
	buffer := make([]byte, size+1)
	get(program, &buffer[0])
	return string(bytes.TrimRight(buffer, "\x00"))
}
