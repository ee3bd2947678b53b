//go:build gpu

package nvidia

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/internal/engine/cuda/toolkit"
)

// These tests need scripts/setup-cuda 12 13 nccl, and no GPU.
var releases = []string{"12", "13"}

// prelude reduces a C++ function type to the forms of its result and its parameters.
const prelude = `
#include <cuda.h>
#include <cublasLt.h>
#include <nccl.h>
#include <cstddef>
#include <type_traits>

template <class T> constexpr int form() {
	if constexpr (std::is_pointer_v<T>) return 100;
	else return (std::is_floating_point_v<T> ? 200 : 300) + sizeof(T);
}
template <int...> struct Forms {};
template <class R, class... P> Forms<form<R>(), form<P>()...> forms(R (*)(P...));
`

// form is the prelude's: how a value is passed, and its size.
func form(t reflect.Type) int {
	switch t.Kind() {
	case reflect.Pointer, reflect.UnsafePointer, reflect.Uintptr:
		return 100
	case reflect.Float32, reflect.Float64:
		return 200 + int(t.Size())
	}
	return 300 + int(t.Size())
}

// claims returns all that this package believes about the headers, as C++ expressions.
func claims(t *testing.T) (all []string) {
	t.Helper()
	for _, library := range []reflect.Type{reflect.TypeFor[Driver](), reflect.TypeFor[blasFunctions](),
		reflect.TypeFor[ncclFunctions]()} {
		for field := range library.Fields() {
			if field.Type.Kind() != reflect.Func {
				continue
			}
			forms := fmt.Append(nil, form(field.Type.Out(0)))
			for parameter := range field.Type.Ins() {
				forms = fmt.Append(forms, ", ", form(parameter))
			}
			// The plain name must lead to the version that is bound, and that must have this signature.
			name := field.Tag.Get("c")
			all = append(all, fmt.Sprintf("&%s == &%s", strings.TrimSuffix(name, "_v2"), name),
				fmt.Sprintf("std::is_same_v<decltype(forms(%s)), Forms<%s>>", name, forms))
		}
	}

	const result = "cublasLtMatmulHeuristicResult_t"
	layout := reflect.TypeFor[heuristic]()
	all = append(all, fmt.Sprintf("sizeof(%s) == %d && alignof(%[1]s) == %[3]d", result, layout.Size(), layout.Align()))
	for field := range layout.Fields() {
		all = append(all, fmt.Sprintf("offsetof(%s, %s) == %d && sizeof(%[1]s::%[2]s) == %[4]d",
			result, field.Tag.Get("c"), field.Offset, field.Type.Size()))
	}

	block, constant := regexp.MustCompile(`(?ms)^const \($.*?^\)`), regexp.MustCompile(`(?m)^\t\w.*= (\w+)(?: +// (\w+))?`)
	sources, _ := filepath.Glob("*.go")
	for _, path := range sources {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range constant.FindAllStringSubmatch(strings.Join(block.FindAllString(string(source), -1),
			"\n"), -1) {
			if match[2] == "" {
				t.Errorf("%s: %s has no name from the headers", path, match[0])
			}
			all = append(all, match[2]+" == "+match[1])
		}
	}
	return append(all, fmt.Sprint("CUBLASLT_EPILOGUE_RELU_BIAS == ", ReLU|Bias))
}

func compile(release string, claims ...string) ([]byte, error) {
	command := exec.Command("g++", "-std=c++17", "-fsyntax-only",
		"-I"+toolkit.Headers(release), "-I"+toolkit.NCCLHeaders(), "-xc++", "-")
	command.Stdin = strings.NewReader(prelude + "static_assert(" + strings.Join(claims, ");\nstatic_assert(") + ");\n")
	return command.CombinedOutput()
}

func TestAgreesWithTheHeaders(t *testing.T) {
	all := claims(t)
	for _, release := range releases {
		if output, err := compile(release, all...); err != nil {
			t.Errorf("CUDA %s: %v\n%s", release, err, output)
		}
	}
	t.Log(len(all), "claims")
	if _, err := compile(releases[0], "std::is_same_v<decltype(forms(cuInit)), Forms<304, 308>>"); err == nil {
		t.Error("a wrong signature passed")
	}
}

// The real library checks the size of each attribute.
func TestRealLibraryTakesTheDescriptors(t *testing.T) {
	for _, release := range releases {
		t.Setenv(PathVariable, filepath.Join(toolkit.Folder(release), "lib"))
		blas, err := OpenBLAS(13000, 90)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.HasPrefix(blas.Version(), release+".") {
			t.Fatalf("%s is version %s", blas.Path, blas.Version())
		}
		shape := Shape{
			M: 3, N: 5, K: 7, Count: 2, TransposeB: true, StrideA: 7, StrideB: 7, StrideC: 5,
			Input: BFloat16, Output: BFloat16, Epilogue: Bias | ReLU,
		}
		var p plan
		if err := blas.describe(&p, Product{Shape: shape}.key(), 256); err != nil {
			t.Errorf("CUDA %s: %v", release, err)
		}
		if blas.check(set(blas.call.SetDesc, p.desc, descEpilogue, uint64(Plain))) == nil {
			t.Errorf("CUDA %s took an attribute of the wrong size", release)
		}
		blas.release(&p)
	}
}

func TestLooksInTheWheelsOfThePythonInPath(t *testing.T) {
	root := t.TempDir()
	bin, wheel := filepath.Join(root, "bin"), filepath.Join(root, "lib",
		"python3.12", "site-packages", "nvidia", "cu13", "lib")
	if err := errors.Join(os.Mkdir(bin, 0o755), os.MkdirAll(wheel, 0o755),
		os.WriteFile(filepath.Join(bin, "python3"), nil, 0o755)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin)
	if folders := libraryFolders(""); !slices.Contains(folders, wheel) {
		t.Errorf("it looks in %q", folders)
	}
}

func TestMissingLibraryNamesTheRemedy(t *testing.T) {
	t.Setenv(PathVariable, t.TempDir())
	if _, err := OpenBLAS(12040, 80); err == nil ||
		!strings.Contains(err.Error(), "set it to the folder of libcublasLt.so.12") {
		t.Errorf("got %v", err)
	}
}

// Without a card, the real library gets as far as looking for one.
func TestRealNCCLAnswers(t *testing.T) {
	t.Setenv("NCCL_SOCKET_IFNAME", "lo")
	nccl, err := findNCCL(filepath.Join(toolkit.Folder("nccl"), "lib"))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(toolkit.Folder("nccl"), "lib", "libnccl.so."+nccl.Version())); err != nil {
		t.Error(err)
	}
	if err := (&Communicator{nccl: nccl}).StartSum(0, nil); err != nil {
		t.Errorf("an empty group: %v", err)
	}
	for name, err := range map[string]error{
		"a sum": (&Communicator{nccl: nccl}).StartSum(0, []Floats{{}}), "a query": (&Communicator{nccl: nccl}).Fault(),
	} {
		if err == nil || !strings.Contains(err.Error(), "invalid argument") {
			t.Errorf("%s with no communicator: %v", name, err)
		}
	}
	id, err := nccl.NewID()
	if err != nil || id == (ID{}) {
		t.Fatalf("the id is %v: %v", id, err)
	}
	_, err = nccl.Join(id, 7, 3)
	if t.Log(err); err == nil {
		t.Error("rank 7 of 3 joined")
	}
	if _, err := findNCCL(t.TempDir()); err == nil ||
		!strings.Contains(err.Error(), "set it to the folder of libnccl.so.2") {
		t.Errorf("an empty folder: %v", err)
	}
}
