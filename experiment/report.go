package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/tolk-mt/tolk/internal/atomicfile"
	"github.com/tolk-mt/tolk/internal/progress"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/run/report"
	"github.com/tolk-mt/tolk/run/report/layout"
)

// refreshRest is how many times as long as a refresh took the next one waits. A page costs more with
// each run, so refreshing it for every run would take time in the square of their number.
const refreshRest = 20

// refresh follows each refresh of a run's own report, as often as that is affordable.
func (r *runner) refresh(ctx context.Context) {
	start := r.now()
	if start.Before(r.nextRefresh) {
		return
	}
	r.writeReport(ctx)
	end := r.now()
	r.nextRefresh = end.Add(refreshRest * end.Sub(start))
}

// longestLockWait bounds how long the page can hold up training or a stop.
const longestLockWait = 5 * time.Second

// writeReport only warns of a failure, since the page follows from the other files.
func (r *runner) writeReport(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), longestLockWait)
	defer cancel()
	err := r.locked(ctx, func() error {
		p, err := readExperiment(r.Folder)
		if err != nil {
			return err
		}
		place, err := p.writeOwn(r.Folder)
		if err == nil && place != r.page {
			r.page = place
			noteDisplaced(r.Progress, filepath.Join(r.Folder, layout.FileName), place)
		}
		return err
	})
	heldByAnother := errors.Is(err, context.DeadlineExceeded) // which writes the page when it is done
	if err != nil && !heldByAnother && !r.warned {
		r.warned = true
		r.Progress.Printf("warning: the experiment's report is not up to date, which does not affect training: %v", err)
	}
}

func noteDisplaced(reporter *progress.Reporter, path, place string) {
	if place != path {
		reporter.Printf("%s", layout.Displaced(path, place))
	}
}

// WriteReport makes a page from the folder of a run or of an experiment, or from several runs' folders
// with their curves overlaid, and returns its path. That is file, or by default the one folder's own report.
// It replaces no file that the user has written or edited.
func WriteReport(dirs []string, file string, reporter *progress.Reporter) (string, error) {
	isRun := folder.Status(dirs[0]) != folder.New
	switch {
	case len(dirs) > 1 && file == "":
		return "", errors.New("a page of several runs needs a file of its own; name one with --out")
	case file != "" && !strings.EqualFold(filepath.Ext(file), ".html"):
		return "", fmt.Errorf("--out: %s does not end in .html", file)
	case len(dirs) > 1:
		p, err := readOverlay(dirs, strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
		if err != nil {
			return "", err
		}
		return file, writeNamed(file, p.section(filepath.Dir(file)))
	case isRun && file == "":
		return report.Write(dirs[0], reporter)
	case isRun:
		record, err := report.Read(dirs[0])
		if err != nil {
			return "", err
		}
		return file, writeNamed(file, record.Page())
	}
	p, err := readExperiment(dirs[0])
	if err != nil {
		return "", err
	}
	if file != "" {
		return file, writeNamed(file, p.section(filepath.Dir(file)))
	}
	place, err := p.writeOwn(dirs[0])
	if err == nil {
		noteDisplaced(reporter, filepath.Join(dirs[0], layout.FileName), place)
	}
	return place, err
}

// writeOwn writes the page into the experiment's folder, and returns its path.
func (p *page) writeOwn(dir string) (string, error) {
	place, err := layout.ClaimPage(filepath.Join(dir, layout.FileName))
	if err != nil {
		return "", err
	}
	return place, writeHTML(place, p.section(dir))
}

// writeNamed writes a page where the user asked for it, or nowhere.
func writeNamed(file string, s layout.Section) error {
	place, err := layout.ClaimPage(file)
	if err != nil {
		return err
	}
	if place != file {
		return fmt.Errorf("--out: %s is yours or was edited, and would be lost; remove it, or name another", file)
	}
	return writeHTML(file, s)
}

func writeHTML(file string, s layout.Section) error {
	content, err := s.HTML()
	if err == nil {
		err = atomicfile.WriteBytes(file, content)
	}
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", file, err)
	}
	return nil
}

func nameOf(dir string) string {
	absolute, _ := filepath.Abs(dir)
	return filepath.Base(cmp.Or(absolute, dir))
}
