package bpe

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// StreamOptions describes the lines of [Model.EncodeLines] and [Model.DecodeLines].
type StreamOptions struct {
	// Name is what errors call the input.
	Name string
	// IDs writes pieces as numbers and not by name.
	IDs bool
	// Threads is the number of workers; 0 means one for each core.
	Threads int
}

// EncodeLines writes the pieces of each line of in as one line of out, with a space between pieces.
func (m *Model) EncodeLines(out io.Writer, in io.Reader, o StreamOptions) error {
	// The label of id, with a space after it, is labels[starts[id]:starts[id+1]].
	labels, starts := []byte{}, make([]int32, m.Size()+1)
	for id, p := range m.pieces {
		if o.IDs {
			labels = strconv.AppendInt(labels, int64(id), 10)
		} else {
			labels = append(labels, p.name...)
		}
		labels = append(labels, ' ')
		starts[id+1] = int32(len(labels))
	}
	return convertLines(out, in, o, func() lineConverter {
		encoder := m.NewEncoder()
		var ids []int32
		return func(out []byte, line string) ([]byte, error) {
			ids = encoder.Append(ids[:0], line)
			for _, id := range ids {
				out = append(out, labels[starts[id]:starts[id+1]]...)
			}
			return bytes.TrimSuffix(out, []byte(" ")), nil
		}
	})
}

// DecodeLines undoes [Model.EncodeLines]. A line feed among the pieces becomes a space, so that a line
// always gives one line.
func (m *Model) DecodeLines(out io.Writer, in io.Reader, o StreamOptions) error {
	parse := m.parseName
	if o.IDs {
		parse = m.parseID
	}
	return convertLines(out, in, o, func() lineConverter {
		var ids []int32
		return func(out []byte, line string) ([]byte, error) {
			ids = ids[:0]
			for label := range strings.SplitSeq(line, " ") {
				if label == "" {
					continue
				}
				id, err := parse(label)
				if err != nil {
					return out, err
				}
				ids = append(ids, id)
			}
			start := len(out)
			out = m.appendDecoded(out, ids)
			if text := out[start:]; bytes.IndexByte(text, '\n') >= 0 {
				copy(text, bytes.ReplaceAll(text, []byte("\n"), []byte(" ")))
			}
			return out, nil
		}
	})
}

func (m *Model) parseName(label string) (int32, error) {
	id, ok := m.ID(label)
	if !ok {
		return none, fmt.Errorf("%.40q is not a piece of this model; "+
			"decode with the model that encoded it, and give --ids for ids", label)
	}
	return id, nil
}

func (m *Model) parseID(label string) (int32, error) {
	id, err := strconv.Atoi(label)
	if err != nil || id < 0 || id >= m.Size() {
		return none, fmt.Errorf("%.40q is not an id from 0 to %d; "+
			"decode with the model that encoded it, and leave out --ids for pieces", label, m.Size()-1)
	}
	return int32(id), nil
}

// A lineConverter appends what a line becomes to out, or returns out unchanged with an error.
type lineConverter func(out []byte, line string) ([]byte, error)

// job is a batch on its way through a worker. Its output and error are set once done is closed.
type job struct {
	batch
	output []byte
	err    error
	done   chan struct{}
}

// convertLines converts batches in parallel, each worker with a converter of its own, and writes them
// in order. All the lines before a bad one are written. After an error it does not wait for a read
// of in that is under way.
func convertLines(out io.Writer, in io.Reader, o StreamOptions, newConverter func() lineConverter) error {
	workers := workerCount(o.Threads)
	waiting, inOrder := make(chan *job, 2*workers), make(chan *job, 2*workers)
	stop := make(chan struct{})
	var written sync.Pool // of jobs, for their output buffers
	defer close(stop)

	var readErr error
	go func() {
		defer close(waiting)
		defer close(inOrder)
		b := batcher{send: func(b batch) bool {
			j := &job{batch: b, done: make(chan struct{})}
			if old, ok := written.Get().(*job); ok {
				j.output = old.output[:0]
			}
			select {
			case inOrder <- j:
				waiting <- j
				return true
			case <-stop:
				return false
			}
		}}
		readErr = b.readStream(in, o.Name)
	}()
	for range workers {
		go func() {
			convert := newConverter()
			for j := range waiting {
				j.run(convert, o.Name)
			}
		}()
	}
	for j := range inOrder {
		<-j.done
		if _, err := out.Write(j.output); err != nil {
			return err
		}
		if j.err != nil {
			return j.err
		}
		written.Put(j)
	}
	return readErr
}

func (j *job) run(convert lineConverter, name string) {
	defer close(j.done)
	j.output = slices.Grow(j.output, 2*len(j.text))
	for number, line := range j.lines {
		var err error
		j.output, err = convert(j.output, line)
		if err != nil {
			j.err = fmt.Errorf("%s:%d: %w", name, number, err)
			return
		}
		j.output = append(j.output, '\n')
	}
}
