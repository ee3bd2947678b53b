package folder

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/tolk-mt/tolk/internal/textio"
	"github.com/tolk-mt/tolk/train"
)

// Log is metrics.jsonl, open for more rows.
type Log struct {
	file *os.File
}

// OpenLog cuts the log back to its first rows. It returns how many are left, which is fewer only if someone
// has removed some.
func (f *Folder) OpenLog(rows int) (l *Log, kept int, err error) {
	file, err := os.OpenFile(f.Path(LogFile), os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, 0, err
	}
	kept, err = keepLines(file, rows)
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return &Log{file}, kept, nil
}

// keepLines ends a file after at most so many whole lines, and leaves its position there.
func keepLines(file *os.File, most int) (kept int, err error) {
	content, err := io.ReadAll(file)
	if err != nil {
		return 0, err
	}
	var size int64
	for line := range bytes.Lines(wholeLines(content)) {
		if kept == most {
			break
		}
		kept++
		size += int64(len(line))
	}
	_, err = file.Seek(size, io.SeekStart)
	return kept, errors.Join(err, file.Truncate(size))
}

// wholeLines leaves out a last line that is still being written.
func wholeLines(content []byte) []byte { return content[:bytes.LastIndexByte(content, '\n')+1] }

// Append writes a row.
func (l *Log) Append(row train.Row) error {
	if err := textio.NewJSONEncoder(l.file, "").Encode(row); err != nil {
		return WithRemedy(fmt.Errorf("cannot log: %w", err))
	}
	return nil
}

// Sync makes the rows durable, as they must be before a checkpoint counts them.
func (l *Log) Sync() error { return WithRemedy(l.file.Sync()) }

// Close does nothing to a nil log.
func (l *Log) Close() error {
	if l == nil {
		return nil
	}
	return l.file.Close()
}

// ReadRows returns those of the log, which may be absent or still growing.
func (f *Folder) ReadRows() ([]train.Row, error) {
	content, err := os.ReadFile(f.Path(LogFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var rows []train.Row
	for line := range bytes.Lines(wholeLines(content)) {
		row, err := train.ParseRow(line)
		if err != nil {
			return nil, fmt.Errorf("%s:%d is damaged (%w); restore the file, or remove that line",
				f.Path(LogFile), len(rows)+1, err)
		}
		rows = append(rows, row)
	}
	return rows, nil
}
