package reproduce

import (
	"bytes"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/internal/build"
	"github.com/tolk-mt/tolk/internal/shell"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/run/report"
	"github.com/tolk-mt/tolk/train"
)

// Verdict is how a reproduction compares with its original.
type Verdict struct {
	// Folder holds the reproduction.
	Folder string
	// Difference is the first that was found. It is empty if the runs are identical.
	Difference string
	// Causes are what could explain it.
	Causes []string

	original, again *folder.Record
}

// Identical reports whether the model, the translations, the scores and all logged numbers but times are the same.
func (v *Verdict) Identical() bool { return v.Difference == "" }

func (v *Verdict) String() string {
	if v.Identical() {
		rows := 0
		for _, training := range v.original.Trainings() {
			rows += len(training.Rows)
		}
		return fmt.Sprintf("identical: %s has the model, the translations, the scores and the %d logged rows of %s, "+
			"bit for bit\n", v.Folder, rows, v.original.Dir)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "different: %s\n\nWhat could explain it:\n", v.Difference)
	for _, cause := range v.Causes {
		fmt.Fprintf(&text, "- %s\n", cause)
	}
	fmt.Fprintf(&text, "\n%sTo see both runs' curves: tolk report %s %s --out both.html\n",
		v.meanScores(), shell.Quote(v.original.Dir), shell.Quote(v.Folder))
	return text.String()
}

// meanScores returns a line on the tests or, without any, on the dev sets.
func (v *Verdict) meanScores() string {
	role, was, now := "test", v.original.Results.Tests, v.again.Results.Tests
	if len(was) == 0 {
		role, was, now = "dev", v.original.Results.Dev, v.again.Results.Dev
	}
	if len(was) == 0 {
		return ""
	}
	var changes []string
	for _, metric := range was.Metrics() {
		before, after := report.Mean(was, metric), report.Mean(now, metric)
		changes = append(changes, fmt.Sprintf("%s was %s and is now %s", eval.Title(metric), before, after))
	}
	return fmt.Sprintf("Mean %s %s.\n", role, strings.Join(changes, "; "))
}

func compareRuns(original, again *folder.Record) (v *Verdict, err error) {
	v = &Verdict{Folder: again.Dir, original: original, again: again}
	v.Difference = firstDifferentRow(original, again)
	if v.Identical() {
		v.Difference, err = firstDifferentOutcome(original, again)
	}
	if !v.Identical() {
		v.Causes = possibleCauses(original, again)
	}
	return v, err
}

func possibleCauses(original, again *folder.Record) []string {
	var causes []string
	was, now := original.Manifest, again.Manifest
	if was.Corpus != now.Corpus || was.BPE != now.BPE {
		causes = append(causes, "this build prepares the same files differently, which may give other subwords or pairs")
	}
	causes = append(causes, folder.ArithmeticChanges(original.Phases(), again.Phases())...)
	if version := was.Build.Version; version == build.Unversioned || strings.HasSuffix(version, "dirty") {
		const cause = "the run's build, %s, names no exact commit, so its code may have been other than this"
		causes = append(causes, fmt.Sprintf(cause, version))
	}
	if len(causes) == 0 {
		return []string{"nothing in the build or the device, which are the same; " +
			"a file of the run may have been changed, or this is a fault of the hardware or of tolk"}
	}
	return causes
}

func firstDifferentRow(original, again *folder.Record) string {
	theirs := again.Trainings()
	for i, training := range original.Trainings() {
		if i == len(theirs) || theirs[i].RoundName() != training.RoundName() {
			return fmt.Sprintf("the reproduction has no round %s", training.RoundName())
		}
		difference := compareRows(training.Rows, theirs[i].Rows)
		if difference != "" && i > 0 {
			return fmt.Sprintf("in round %s, %s", training.RoundName(), difference)
		}
		if difference != "" {
			return difference
		}
	}
	return ""
}

func compareRows(was, now []train.Row) string {
	agreed := ""
	for i := range max(len(was), len(now)) {
		switch {
		case i == len(was):
			return fmt.Sprintf("the run's log ends before step %d, and the reproduction's goes on", now[i].Updates())
		case i == len(now):
			return fmt.Sprintf("the reproduction's log ends before step %d, and the run's goes on", was[i].Updates())
		}
		step := min(was[i].Updates(), now[i].Updates())
		if difference := compareRow(was[i], now[i]); difference != "" {
			return fmt.Sprintf("the first logged step that differs is step %d, where %s%s", step, difference, agreed)
		}
		agreed = fmt.Sprintf(" (the row before it, at step %d, is the same)", step)
	}
	return ""
}

func compareRow(was, now train.Row) string {
	ours, theirs := report.Scalars(was), report.Scalars(now)
	sameTags := slices.EqualFunc(ours, theirs, func(a, b report.Scalar) bool { return a.Tag == b.Tag })
	if was.Updates() != now.Updates() || !sameTags {
		return "the two logs hold other things"
	}
	for i, s := range ours {
		if s.Tag != report.SpeedTag && math.Float64bits(s.Value) != math.Float64bits(theirs[i].Value) {
			return fmt.Sprintf("%s was %v and is now %v", s.Tag, s.Value, theirs[i].Value)
		}
	}
	return ""
}

// firstDifferentOutcome compares the files that the original still has, but for the card, which names the build.
func firstDifferentOutcome(original, again *folder.Record) (string, error) {
	files := os.DirFS(original.Dir)
	names, _ := fs.Glob(files, folder.ModelDir+"/[^.]*") // the patterns are valid
	translations, _ := fs.Glob(files, folder.TranslationsDir+"/*")
	for _, name := range append(names, translations...) {
		now, absent := os.ReadFile(filepath.Join(again.Dir, name))
		if absent != nil || path.Base(name) == report.CardFile { // or a file of the user's own
			continue
		}
		was, err := fs.ReadFile(files, name)
		if err != nil {
			return "", err
		}
		if !bytes.Equal(was, now) {
			return fmt.Sprintf("every logged step is the same, but %s is not", name), nil
		}
	}
	if !slices.EqualFunc(allScores(original), allScores(again), sameScore) {
		const difference = "the model and its translations are the same, but the scores in %s are not"
		return fmt.Sprintf(difference, folder.ResultsFile), nil
	}
	return "", nil
}

func allScores(r *folder.Record) train.Scores { return slices.Concat(r.Results.Tests, r.Results.Dev) }

func sameScore(a, b train.SetScore) bool {
	return a.Key() == b.Key() && a.Route == b.Route && slices.Equal(a.Metrics, b.Metrics)
}
