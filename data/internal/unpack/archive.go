package unpack

import (
	"archive/tar"
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

// ArchiveEndings is a regular expression for how the names of archives end, in lower case.
const ArchiveEndings = `\.(?:zip|tgz|txz|tbz2|tar(?:\.(?:gz|xz|bz2|zstd?))?)`

// Visit is told the clean path of a member. It returns where to copy it, or nil to pass it by.
type Visit func(member string) (io.WriteCloser, error)

// Walk visits the regular files of a zip or tar archive. The ending of name says which it is.
func Walk(local, name string, visit Visit) error {
	info, err := os.Stat(local)
	if err != nil {
		return err
	}
	w := walker{visit: visit, room: Limit(info.Size())}
	if isZip(name) {
		return w.zip(local)
	}
	return w.tar(local, name)
}

type walker struct {
	visit Visit
	room  int64 // bytes that members may still have
}

// spend takes a member's stated size, which shows a bomb at once and counts the holes of a sparse
// file. Both readers hold a member to it.
func (w *walker) spend(size uint64) error {
	if size > uint64(w.room) {
		return ErrExpansion
	}
	w.room -= int64(size)
	return nil
}

func (w *walker) zip(local string) error {
	archive, err := zip.OpenReader(local)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return damaged("zip", err)
	}
	defer archive.Close() //nolint:errcheck // it is only read
	for _, member := range archive.File {
		if err := w.spend(member.UncompressedSize64); err != nil {
			return err
		}
	}
	for _, member := range archive.File {
		if !member.Mode().IsRegular() {
			continue
		}
		if encrypted := member.Flags&1 != 0; encrypted {
			return errors.New("it needs a password; unpack it yourself and name its files")
		}
		if err := w.copy("zip", member.Name, member.Open); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) tar(local, name string) error {
	content, err := Open(local, name)
	if err != nil {
		return err
	}
	defer content.Close() //nolint:errcheck // it is only read
	archive := tar.NewReader(content)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, content) // up to the checksum of the compression
			return damaged("tar", err)
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return damaged("tar", err)
		}
		if err := w.spend(uint64(header.Size)); err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		open := func() (io.ReadCloser, error) { return io.NopCloser(archive), nil }
		if err := w.copy("tar", header.Name, open); err != nil {
			return err
		}
	}
}

func (w *walker) copy(kind, member string, open func() (io.ReadCloser, error)) error {
	out, err := w.visit(path.Clean(strings.ReplaceAll(member, `\`, "/")))
	if out == nil || err != nil {
		return err
	}
	content, err := open()
	if err == nil {
		_, err = io.Copy(out, content)
		err = errors.Join(err, content.Close())
	}
	return errors.Join(damaged(kind, err), out.Close())
}

// damaged words a failure to read an archive, and passes on those that say enough.
func damaged(kind string, err error) error {
	_, local := errors.AsType[*fs.PathError](err)
	saysEnough := local || errors.Is(err, ErrExpansion) || errors.Is(err, errDamaged)
	if err == nil || saysEnough {
		return err
	}
	return fmt.Errorf("it is damaged, or is no %s archive (%w); fetch it again", kind, err)
}
