package cache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data/internal/unpack"
)

// Archive is a local zip or tar file. The ending of its Name says which.
type Archive struct{ Name, File, SHA256 string }

// ErrNoMember starts the error for a name that an archive lacks.
var ErrNoMember = errors.New("it holds no")

// Member is the cached copy of a file in an archive.
type Member struct{ File, SHA256 string }

// List returns the clean paths of an archive's regular files, sorted.
func (c *Cache) List(ctx context.Context, a Archive) (names []string, err error) {
	const separator = "\x00"
	err = c.With(ctx, "archives", a.SHA256+".members", func(file string) error {
		if content, err := os.ReadFile(file); err == nil && Key(content) == readSum(file+".sha256") {
			names = strings.Split(string(content), separator)
			return nil
		}
		err := unpack.Walk(a.File, a.Name, func(member string) (io.WriteCloser, error) {
			names = append(names, member)
			return nil, ctx.Err()
		})
		if err != nil || len(names) == 0 {
			return err
		}
		names = slices.Compact(slices.Sorted(slices.Values(names)))
		content := []byte(strings.Join(names, separator))
		if err := os.WriteFile(file, content, 0o666); err != nil {
			return Unwritable(err)
		}
		return writeSum(file+".sha256", Key(content))
	})
	return names, err
}

// Extract returns some members of an archive, by their clean paths, in one pass. A copy is named
// by a hash, so no name in an archive decides where it is written.
func (c *Cache) Extract(ctx context.Context, a Archive, names []string) (map[string]Member, error) {
	members := map[string]Member{}
	err := c.With(ctx, "archives", a.SHA256, func(dir string) error {
		missing := map[string]string{}
		for _, name := range names {
			m := Member{File: filepath.Join(dir, Key([]byte(name)))}
			m.SHA256, _ = c.Hash(ctx, m.File)
			if m.SHA256 == "" || m.SHA256 != readSum(m.File+".sha256") {
				missing[name] = m.File
			}
			members[name] = m
		}
		if len(missing) == 0 {
			return nil
		}
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return Unwritable(err)
		}
		err := copyMembers(ctx, a, missing)
		for name, file := range missing {
			if err == nil {
				members[name], err = seal(file)
			}
			if err != nil {
				_ = os.Remove(file) // without its sum it would not be trusted anyway
			}
		}
		return err
	})
	return members, err
}

// seal stores the sum of a member that has been copied.
func seal(file string) (Member, error) {
	sum, err := hashFile(file)
	if err != nil {
		return Member{}, err
	}
	return Member{file, sum}, writeSum(file+".sha256", sum)
}

// copyMembers copies members to the files given for them.
func copyMembers(ctx context.Context, a Archive, wanted map[string]string) error {
	var found []string
	err := unpack.Walk(a.File, a.Name, func(member string) (io.WriteCloser, error) {
		found = append(found, member)
		if file, ok := wanted[member]; ok && ctx.Err() == nil {
			return os.Create(file)
		}
		return nil, ctx.Err()
	})
	if failed, local := errors.AsType[*fs.PathError](err); local && failed.Path != a.File {
		return Unwritable(err)
	}
	if err != nil {
		return err
	}
	slices.Sort(found)
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if _, present := slices.BinarySearch(found, name); present {
			continue
		}
		isAlike := func(other string) bool { return strings.EqualFold(path.Base(other), path.Base(name)) }
		if i := slices.IndexFunc(found, isAlike); i >= 0 {
			return fmt.Errorf("%w %s; did you mean %q?", ErrNoMember, name, found[i])
		}
		return fmt.Errorf("%w regular file %s, but %s", ErrNoMember, name, DescribeMembers(found))
	}
	return nil
}

// DescribeMembers returns the first few of an archive's names.
func DescribeMembers(names []string) string {
	const shown = 8
	if len(names) > shown {
		return fmt.Sprintf("%.200q and %d more", names[:shown], len(names)-shown)
	}
	return fmt.Sprintf("%.200q", names)
}
