//go:build gpu

package kernels

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/internal/engine/cuda/toolkit"
)

var (
	usage       = regexp.MustCompile(`Function properties for (\w+)\n\s*(.*)\n.*Used (\d+) registers`)
	floatAtomic = regexp.MustCompile(`\b(atom|red)\.\S*\.(b?f\d+)`)
)

// TestAssemblesWithoutSpills needs scripts/setup-cuda 12. With -short it takes one card for each module.
func TestAssemblesWithoutSpills(t *testing.T) {
	for i, m := range Modules() {
		ptx, err := m.PTX()
		if err != nil {
			t.Fatal(err)
		}
		if atomic := floatAtomic.FindString(ptx); atomic != "" {
			t.Errorf("%s has %s, whose result depends on timing", m, atomic)
		}
		cards := []int{75, 80, 90, 120}
		if cards[0] < m.Capability() {
			cards = cards[1:]
		}
		if testing.Short() {
			cards = cards[i%len(cards):][:1]
		}
		for _, card := range cards {
			t.Run(fmt.Sprint(m, " sm_", card), func(t *testing.T) {
				t.Parallel()
				folder := t.TempDir()
				if err := os.WriteFile(filepath.Join(folder, "module.ptx"), []byte(ptx), 0o600); err != nil {
					t.Fatal(err)
				}
				command := exec.Command(filepath.Join(toolkit.Folder("12"), "bin", "ptxas"), "-v",
					fmt.Sprint("-arch=sm_", card), "module.ptx")
				command.Dir = folder
				output, err := command.CombinedOutput()
				found := usage.FindAllStringSubmatch(string(output), -1)
				if err != nil || len(found) != strings.Count(ptx, ".entry ") {
					t.Fatalf("%v\n%s", err, output)
				}
				var registers []string
				for _, kernel := range found {
					registers = append(registers, kernel[1]+" "+kernel[3])
					if !strings.HasPrefix(kernel[2], "0 bytes stack frame, 0 bytes spill stores") {
						t.Errorf("%s: %s", kernel[1], kernel[2])
					}
				}
				t.Log("registers:", strings.Join(registers, ", "))
			})
		}
	}
}

// The driver gets each kernel as a module of its own, which must declare all that the kernel uses.
func TestEachKernelStandsAlone(t *testing.T) {
	entry, symbol := regexp.MustCompile(`\.entry (\w+)\(`), regexp.MustCompile(`\b_Z\w+`)
	for _, m := range Modules() {
		whole, err := m.PTX()
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range entry.FindAllStringSubmatch(whole, -1) {
			ptx, err := m.Kernel(match[1])
			if err != nil || strings.Count(ptx, ".entry ") != 1 || strings.Contains(ptx, ".func ") {
				t.Fatalf("%s of %s is not one function: %v", match[1], m, err)
			}
			for _, name := range symbol.FindAllString(ptx, -1) {
				declared := strings.Contains(ptx, ".b8 "+name) || strings.Contains(ptx, name+" = ")
				if !declared && !strings.Contains(ptx, "// "+name) {
					t.Errorf("%s of %s does not declare %s", match[1], m, name)
				}
			}
		}
	}
}
