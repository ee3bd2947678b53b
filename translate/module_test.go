package translate

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/model/modeltest"
)

func TestAnotherModuleTranslatesWithoutCgo(t *testing.T) {
	m, _ := halfTrained(t, "pre-norm")
	want, err := open(t, m).Translate(t.Context(), modeltest.Text, Options{})
	check(t, err)
	root, err := filepath.Abs("..")
	check(t, err)
	dir := t.TempDir()
	check(t, m.Save(filepath.Join(dir, "model")))
	check(t, os.CopyFS(dir, os.DirFS("testdata/client")))
	sums, err := os.ReadFile("../go.sum")
	check(t, err)
	check(t, os.WriteFile(filepath.Join(dir, "go.sum"), sums, 0o600))

	goCommand := func(arguments ...string) string {
		command := exec.CommandContext(t.Context(), "go", arguments...)
		command.Dir, command.Env = dir, append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS=-mod=mod", "GOWORK=off")
		var messages strings.Builder
		command.Stderr = &messages
		output, err := command.Output()
		if err != nil {
			t.Fatalf("go %s: %v\n%s", arguments[0], err, &messages)
		}
		return string(output)
	}
	const tolk = "github.com/tolk-mt/tolk"
	goCommand("mod", "init", "example.com/client")
	goCommand("mod", "edit", "-require", tolk+"@v0.0.0", "-replace", tolk+"="+root)
	got := goCommand(append([]string{"run", ".", "model"}, modeltest.Text...)...)
	if got != fmt.Sprintf("%q\ntrue <nil>\n", want) {
		t.Errorf("got %s, want %q", got, want)
	}
	if imported := goCommand("list", "-deps", "."); strings.Contains(imported, "spf13") {
		t.Error("the package pulls in cobra or viper")
	}
}
