// Package store keeps arrays in a folder and maps them into memory.
//
// Each array is one file of little-endian values. index.json, written last, gives the format's
// version and each file's size and CRC-32C, so that [Open] refuses a folder that is unfinished,
// damaged or of another version. Mapped arrays are read-only, and valid until the store is closed.
package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"unsafe"

	"github.com/edsrzf/mmap-go"
	"golang.org/x/sync/errgroup"
)

const (
	version   = 1
	indexFile = "index.json"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Element is what an array holds.
type Element interface {
	byte | int32 | uint32 | int64
}

type index struct {
	Version int                  `json:"version"`
	Arrays  map[string]signature `json:"arrays"`
}

type signature struct {
	Bytes int64  `json:"bytes"`
	CRC   uint32 `json:"crc32c"`
}

// Store is a folder of arrays. Different arrays may be written at once.
type Store struct {
	dir string

	mu      sync.Mutex
	index   index
	mapped  map[string]mmap.MMap
	writing []*os.File
}

func newStore(dir string) *Store {
	return &Store{dir: dir, index: index{version, map[string]signature{}}, mapped: map[string]mmap.MMap{}}
}

// Create starts an empty store in place of whatever dir held.
func Create(dir string) (*Store, error) {
	if err := os.RemoveAll(dir); err != nil {
		return nil, err
	}
	return newStore(dir), os.MkdirAll(dir, 0o777)
}

// Commit lets [Open] accept the arrays finished so far.
func (s *Store) Commit() error {
	content, err := json.Marshal(s.index)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.dir, indexFile), content, 0o666)
}

// Open maps and checks a committed store.
func Open(dir string) (*Store, error) {
	content, err := os.ReadFile(filepath.Join(dir, indexFile))
	if err != nil {
		return nil, err
	}
	var listed index
	if err := json.Unmarshal(content, &listed); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", indexFile, err)
	}
	if listed.Version != version {
		return nil, fmt.Errorf("its format has version %d, not %d", listed.Version, version)
	}
	s := newStore(dir)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0)) // many directions make more files than may be open at once
	for name, want := range listed.Arrays {
		group.Go(func() error {
			content, err := s.add(name, want)
			if err == nil && crc32.Checksum(content, castagnoli) != want.CRC {
				return fmt.Errorf("%s is damaged", name)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// add maps a finished file.
func (s *Store) add(name string, want signature) (content mmap.MMap, err error) {
	file, err := os.Open(filepath.Join(s.dir, name))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() != want.Bytes {
		return nil, fmt.Errorf("%s has %d bytes, not %d", name, info.Size(), want.Bytes)
	}
	if want.Bytes > 0 { // an empty file cannot be mapped
		content, err = mmap.Map(file, mmap.RDONLY, 0)
		if err != nil {
			return nil, fmt.Errorf("mapping %s: %w", file.Name(), err)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.index.Arrays[name], s.mapped[name] = want, content
	return content, nil
}

// Array returns a finished array.
func Array[T Element](s *Store, name string) ([]T, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	content, ok := s.mapped[name]
	if !ok {
		return nil, fmt.Errorf("%s is missing", name)
	}
	return reinterpret[T]([]byte(content)), nil
}

func reinterpret[To, From Element](values []From) []To {
	bytes := uintptr(len(values)) * unsafe.Sizeof(From(0))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(values))), bytes/unsafe.Sizeof(To(0)))
}

// Close unmaps the arrays and abandons unfinished ones.
func (s *Store) Close() error {
	var err error
	for _, content := range s.mapped {
		if content != nil {
			err = errors.Join(err, content.Unmap())
		}
	}
	for _, file := range s.writing {
		_ = file.Close() // finished files are closed already
	}
	s.mapped, s.writing = nil, nil
	return err
}

// Remove closes the store and deletes its folder.
func (s *Store) Remove() error {
	return errors.Join(s.Close(), os.RemoveAll(s.dir))
}
