// Package atomicfile replaces a file whole or not at all, on every system.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// PartialPrefix starts the name of a file that is being written. A killed process may leave one behind.
const PartialPrefix = ".partial-"

// Write streams content to a durable file, which then takes the place and the permissions of any at path.
// The file is made in its own folder, so that it gets the group and the access rules that the folder hands down.
func Write(path string, content func(io.Writer) error) error {
	partial := filepath.Join(filepath.Dir(path), PartialPrefix+rand.Text())
	err := writePartial(partial, path, content)
	if err == nil {
		err = os.Rename(partial, path)
	}
	if err == nil {
		return nil
	}
	_ = os.Remove(partial) // it may not have been made
	if cause, ok := errors.AsType[*fs.PathError](err); ok && cause.Path == partial {
		err = cause.Err
	} else if cause, ok := errors.AsType[*os.LinkError](err); ok && cause.Old == partial {
		err = cause.Err
	}
	return &fs.PathError{Op: "cannot save", Path: path, Err: err}
}

// WriteBytes is [Write] for content that is at hand.
func WriteBytes(path string, content []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// Copy is [Write] with the content of another file.
func Copy(path, original string) error {
	file, err := os.Open(original)
	if err != nil {
		return err
	}
	err = Write(path, func(w io.Writer) error {
		_, err := io.Copy(w, file)
		return err
	})
	return errors.Join(err, file.Close())
}

func writePartial(partial, path string, content func(io.Writer) error) (err error) {
	file, err := os.Create(partial)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if old, err := os.Stat(path); err == nil && old.Mode().IsRegular() {
		_ = file.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	buffered := bufio.NewWriterSize(file, 1<<16)
	if err := content(buffered); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	return file.Sync()
}
