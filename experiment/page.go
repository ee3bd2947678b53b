package experiment

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"time"

	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/run/report"
	"github.com/tolk-mt/tolk/run/report/layout"
)

// page is the report of an experiment, or of any runs side by side.
type page struct {
	title string
	runs  []shownRun
	// expected counts the runs, with any of which nothing is known.
	expected   int
	comparison *Comparison // nil unless all runs are finished and it is of their results
	// uncompared marks an experiment whose runs are finished, and that has no such comparison.
	uncompared bool
}

// shownRun is a run of a page.
type shownRun struct {
	label string
	// record is nil until the run begins. It is named after its variant.
	record *report.Run
	// outdated marks results that the experiment has outgrown.
	outdated bool
}

func (r shownRun) finished() bool { return r.record != nil && r.record.Finished() && !r.outdated }

func (r shownRun) state() string {
	switch {
	case r.record == nil:
		return "not begun"
	case r.outdated:
		return "not finished: its scores are of an earlier budget or search"
	}
	return r.record.State()
}

func readOverlay(dirs []string, title string) (*page, error) {
	p := &page{title: title, expected: len(dirs)}
	for i, dir := range dirs {
		record, err := report.Read(dir)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(p.runs, func(r shownRun) bool { return r.label == record.Name }) {
			record.Name = fmt.Sprintf("%s (%d)", record.Name, i+1)
		}
		p.runs = append(p.runs, shownRun{label: record.Name, record: record})
	}
	return p, nil
}

func readExperiment(dir string) (*page, error) {
	roster, err := readRoster(dir)
	if err != nil {
		return nil, err
	}
	if len(roster.Runs) == 0 {
		return nil, fmt.Errorf("%s is the folder of neither a run nor an experiment; "+
			"name one that tolk train or tolk experiment made", dir)
	}
	p := &page{title: nameOf(dir), expected: len(roster.Runs) + roster.unnamed}
	for _, m := range roster.Runs {
		shown, err := m.read(dir)
		if err != nil {
			return nil, err
		}
		p.runs = append(p.runs, shown)
	}
	if p.finished() < p.expected {
		return p, nil
	}
	if roster.Compared == roster.digest(dir) {
		p.comparison, err = readComparison(filepath.Join(dir, roster.Comparison))
	}
	p.uncompared = p.comparison == nil
	return p, err
}

func (m member) read(experiment string) (shown shownRun, err error) {
	dir := m.folder(experiment)
	shown.label = fmt.Sprintf("%s, seed %d", m.Variant, m.Seed)
	if folder.Status(dir) == folder.New {
		return shown, nil
	}
	shown.record, err = report.Read(dir)
	if err != nil {
		return shown, err
	}
	shown.record.Name = m.Variant
	shown.outdated = m.Outdated != "" && m.Outdated == hashResults(dir)
	return shown, nil
}

func (p *page) finished() int {
	count := 0
	for _, shown := range p.runs {
		if shown.finished() {
			count++
		}
	}
	return count
}

// section lays out a page that lies in the given folder.
func (p *page) section(dir string) layout.Section {
	var records []*report.Run
	var labels []string
	for _, shown := range p.runs {
		if shown.outdated {
			shown.label += " (outdated)"
		}
		if shown.record != nil {
			records, labels = append(records, shown.record), append(labels, shown.label)
		}
	}
	whole := layout.Section{Title: p.title, Note: fmt.Sprintf("Finished runs: %d of %d.", p.finished(), p.expected)}
	if p.uncompared {
		whole.Note += " They are not compared: the experiment's command does that, or says why it cannot."
	}
	whole.Facts = p.timeFacts(records)
	scores := layout.Section{Title: "Scores", Tables: report.SideBySide(records, labels)}
	if p.comparison != nil {
		whole.Sections = append(whole.Sections, p.comparison.section())
		scores.Title, scores.Folded = "Scores of each run", true
	}
	whole.Sections = append(whole.Sections, scores, p.states())
	if len(records) > 0 {
		whole.Sections = append(whole.Sections, report.Overlay(records)...)
	}
	whole.Sections = append(whole.Sections, details(records, dir))
	return whole
}

func (p *page) timeFacts(records []*report.Run) []layout.Fact {
	var last time.Time
	for _, record := range records {
		if active := record.LastActive(); active.After(last) {
			last = active
		}
	}
	switch {
	case last.IsZero():
		return nil
	case p.finished() == p.expected:
		return []layout.Fact{{Name: "Finished at", Value: layout.Time(last)}}
	}
	return []layout.Fact{{Name: "Last active", Value: layout.Time(last) + ". If that is long ago, no run is training"}}
}

// states says of each run how far it is, and as of when.
func (p *page) states() layout.Section {
	t := layout.Table{Header: []string{"run", "state", "last active"}}
	for _, shown := range p.runs {
		active := ""
		if shown.record != nil {
			active = layout.Time(shown.record.LastActive())
		}
		t.Rows = append(t.Rows, []string{shown.label, shown.state(), active})
	}
	return layout.Section{Title: "Progress", Folded: p.finished() == p.expected, Tables: []layout.Table{t}}
}

// details shows the first run of each variant in full. It links from a page in the given folder to all of them.
func details(records []*report.Run, from string) layout.Section {
	section := layout.Section{
		Title: "Runs", Note: "Each name opens on the scores, data, examples and configuration of its first run.",
	}
	places := map[string]int{}
	for _, shown := range records {
		if _, seen := places[shown.Name]; !seen {
			places[shown.Name] = len(section.Sections)
			section.Sections = append(section.Sections, shown.Details())
		}
		variant := &section.Sections[places[shown.Name]]
		variant.Folded = true
		address, ok := relativeURL(from, filepath.Join(shown.Dir, layout.FileName))
		if ok {
			variant.Links = append(variant.Links, layout.Link{Text: "the report of " + nameOf(shown.Dir), URL: address})
		}
	}
	return section
}

func relativeURL(from, file string) (string, bool) {
	from, fromErr := filepath.Abs(from)
	file, fileErr := filepath.Abs(file)
	relative, err := filepath.Rel(from, file)
	return (&url.URL{Path: filepath.ToSlash(relative)}).String(), cmp.Or(fromErr, fileErr, err) == nil
}
