//go:build unix

package model_test

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/tolk-mt/tolk/model/modeltest"
)

func TestAModelTakesTheGroupOfASetgidFolder(t *testing.T) {
	groups, _ := os.Getgroups()
	if os.Getuid() == 0 {
		groups = []int{4242}
	}
	groups = slices.DeleteFunc(groups, func(group int) bool { return group == os.Getegid() })
	if len(groups) == 0 {
		t.Skip("this user has no second group")
	}
	shared := t.TempDir()
	if err := os.Chown(shared, -1, groups[0]); err != nil {
		t.Skip(err)
	}
	if err := os.Chmod(shared, 0o770|os.ModeSetgid); err != nil {
		t.Fatal(err)
	}
	m := modeltest.New(t, modeltest.Architectures["gru"])
	for _, dir := range []string{shared, filepath.Join(shared, "new", "model")} {
		if err := m.Save(dir); err != nil {
			t.Fatal(err)
		}
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			info, _ := entry.Info()
			if group := int(info.Sys().(*syscall.Stat_t).Gid); group != groups[0] {
				t.Errorf("%s has the group %d, want %d", entry.Name(), group, groups[0])
			}
		}
	}
}
