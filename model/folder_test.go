package model_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/modeltest"
)

func TestAnotherProgramsModelIsNotOverwritten(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, model.ConfigFile), []byte(`{"model_type": "marian"}`), 0o666); err != nil {
		t.Fatal(err)
	}
	err := modeltest.New(t, modeltest.Architectures["gru"]).Save(dir)
	if entries, _ := os.ReadDir(dir); err == nil || len(entries) != 1 {
		t.Errorf("got %v, and the folder holds %v", err, entries)
	}
}
