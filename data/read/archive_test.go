package read

import "testing"

func TestSplitArchive(t *testing.T) {
	for location, want := range map[string][2]string{
		"a/train.en.gz":                     {"a/train.en.gz", ""},
		"a/b.tgz":                           {"a/b.tgz", ""},
		"a/b.TAR.gz/./c/d.en":               {"a/b.TAR.gz", "c/d.en"},
		"https://example.org/b.tgz/c?key=1": {"https://example.org/b.tgz?key=1", "c"},
	} {
		container, member := splitArchive(location)
		if container != want[0] || member != want[1] {
			t.Errorf("%s: got %q and %q", location, container, member)
		}
	}
}
