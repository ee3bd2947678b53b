package run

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

	"github.com/tolk-mt/tolk/internal/build"
)

// Verdict is how a reproduction compares with its original.
type Verdict struct {
	// Folder holds the reproduction.
	Folder string
	// Difference is the first that was found. It is empty if the runs are identical.
	Difference string
	// Causes are what could explain it.
	Causes []string

	original, again *Record
}

// Identical reports whether every logged number but the times, every score, the model and the translations are the same.
func (v *Verdict) Identical() bool { return v.Difference == "" }

func (v *Verdict) String() string {
	if v.Identical() {
		rows := 0
		for _, training := range v.original.trainings() {
			rows += len(training.rows)
		}
		return fmt.Sprintf("identical: %s has the model, the translations, the scores and the %d logged rows of %s, bit for bit\n", v.Folder, rows, v.original.dir)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "different: %s\n\nWhat could explain it:\n", v.Difference)
	for _, cause := range v.Causes {
		fmt.Fprintf(&text, "- %s\n", cause)
	}
	role, was, now := "test", v.original.results.Tests, v.again.results.Tests
	if len(was) == 0 {
		role, was, now = "dev", v.original.results.Dev, v.again.results.Dev
	}
	if text.WriteString("\n"); len(was) > 0 {
		fmt.Fprintf(&text, "Mean %s BLEU was %s and is now %s; chrF was %s and is now %s.\n", role, was.mean("bleu"), now.mean("bleu"), was.mean("chrf"), now.mean("chrf"))
	}
	fmt.Fprintf(&text, "To see both runs' curves: tolk report %s %s --out both.html\n", shellQuote(v.original.dir), shellQuote(v.Folder))
	return text.String()
}

func compareRuns(original, again *Record) (v *Verdict, err error) {
	v = &Verdict{Folder: again.dir, original: original, again: again}
	if v.Difference = firstDifferentRow(original, again); v.Identical() {
		if v.Difference, err = firstDifferentOutcome(original, again); err != nil || v.Identical() {
			return v, err
		}
	}
	if was, now := original.manifest, again.manifest; was.Corpus != now.Corpus || was.BPE != now.BPE {
		v.Causes = append(v.Causes, "this build prepares the same files differently, which may give other subwords or pairs")
	}
	v.Causes = append(v.Causes, otherArithmetic(original.allConditions(), again.allConditions())...)
	if version := original.manifest.Build.Version; version == build.Unversioned || strings.HasSuffix(version, "dirty") {
		v.Causes = append(v.Causes, fmt.Sprintf("the run's build, %s, names no exact commit, so its code may have been other than this", version))
	}
	if len(v.Causes) == 0 {
		v.Causes = []string{"nothing in the build or the device, which are the same; a file of the run may have been changed, or this is a fault of the hardware or of tolk"}
	}
	return v, nil
}

// trainings returns the run and all of its rounds.
func (r *Record) trainings() []*Record { return append([]*Record{r}, r.rounds...) }

func firstDifferentRow(original, again *Record) string {
	theirs := again.trainings()
	for i, training := range original.trainings() {
		if i == len(theirs) || theirs[i].roundName() != training.roundName() {
			return fmt.Sprintf("the reproduction has no round %s", training.roundName())
		}
		if difference := compareRows(training.rows, theirs[i].rows); difference != "" && i > 0 {
			return fmt.Sprintf("in round %s, %s", training.roundName(), difference)
		} else if difference != "" {
			return difference
		}
	}
	return ""
}

func compareRows(was, now []row) string {
	agreed := ""
	for i := range max(len(was), len(now)) {
		switch {
		case i == len(was):
			return fmt.Sprintf("the run's log ends before step %d, and the reproduction's goes on", now[i].step())
		case i == len(now):
			return fmt.Sprintf("the reproduction's log ends before step %d, and the run's goes on", was[i].step())
		}
		step := min(was[i].step(), now[i].step())
		if difference := compareRow(was[i], now[i]); difference != "" {
			return fmt.Sprintf("the first logged step that differs is step %d, where %s%s", step, difference, agreed)
		}
		agreed = fmt.Sprintf(" (the row before it, at step %d, is the same)", step)
	}
	return ""
}

func compareRow(was, now row) string {
	ours, theirs := was.scalars(), now.scalars()
	if was.step() != now.step() || !slices.EqualFunc(ours, theirs, func(a, b scalar) bool { return a.Tag == b.Tag }) {
		return "the two logs hold other things"
	}
	for i, s := range ours {
		if s.Tag != speedTag && math.Float64bits(s.Value) != math.Float64bits(theirs[i].Value) {
			return fmt.Sprintf("%s was %v and is now %v", s.Tag, s.Value, theirs[i].Value)
		}
	}
	return ""
}

// firstDifferentOutcome compares the files that the original still has, but for the card, which names the build.
func firstDifferentOutcome(original, again *Record) (string, error) {
	files := os.DirFS(original.dir)
	names, _ := fs.Glob(files, modelFolder+"/[^.]*") // the patterns are valid
	translations, _ := fs.Glob(files, translationsFolder+"/*")
	for _, name := range append(names, translations...) {
		now, absent := os.ReadFile(filepath.Join(again.dir, name))
		if absent != nil || path.Base(name) == cardFile { // or a file of the user's own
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
	same := func(a, b SetScore) bool {
		return a.key() == b.key() && a.Route == b.Route && a.BLEU == b.BLEU && a.ChrF == b.ChrF
	}
	if was, now := original.results, again.results; !slices.EqualFunc(slices.Concat(was.Tests, was.Dev), slices.Concat(now.Tests, now.Dev), same) {
		return fmt.Sprintf("the model and its translations are the same, but the scores in %s are not", resultsFile), nil
	}
	return "", nil
}
