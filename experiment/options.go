// Package experiment trains variants of a run over several seeds, and compares them.
//
// [Load] reads an experiment's YAML: a base configuration, seeds, and what each variant changes.
// Each run is an ordinary run folder, FOLDER/VARIANT/seed-N, and those folders are all that
// training needs. So [Run] continues where it stopped, and any number of processes may work on one
// experiment: a run's lock gives it to one of them, and whichever finds every run finished writes
// the [Comparison].
package experiment

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/run/config"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/train"
)

// What an experiment's folder holds beside its variants.
const (
	comparisonName = "comparison" // .md, .csv and .json
	pivotsFolder   = "comparison.pivots"
	lockFile       = ".lock"
	rosterFile     = ".experiment.json"
)

// ownName matches those, and the names that they take beside a user's files.
var ownName = regexp.MustCompile(`(?i)^(comparison\..*|report(\..*)?\.html)$`)

// longestName is in bytes, and leaves a variant's name fit for any file system.
const longestName = 200

// Options describes an experiment. [Load] makes one; or set Folder, then add the variants, then any rows.
type Options struct {
	Folder string
	// Only, unless zero, trains just that run, as [Options.List] numbers them.
	Only int
	// StopAfter, unless zero, ends the call with a [run.Stopped] at the first update past that time.
	StopAfter time.Duration
	// Notices are reported at the start.
	Notices []string
	train.Machine

	variants []*variant
	rows     []row
}

// Variant is one configuration under comparison.
type Variant struct {
	// Name is also that of its folder.
	Name string
	// Runs differ only in their seeds, which are the same in every variant. The experiment sets their folders and machine.
	Runs []run.Run
}

type variant struct {
	Name string
	Runs []seededRun
	// trained get real or synthetic pairs, and inherited come with the model that is fine-tuned.
	trained, inherited []lang.Direction
}

// seededRun is a variant's run for one seed.
type seededRun struct {
	run.Run
	Seed uint64
	// given is what its configuration says before the corpus is measured.
	given config.Options
}

// data returns the options for its data, with its base and its pins.
func (p seededRun) data() data.Options {
	o := p.given.DataWithBase()
	o.Pinned = p.Pinned
	return o
}

func (v *variant) metrics() eval.Settings { return v.Runs[0].given.Training.Scoring }

// AddVariant checks a variant and adds it.
func (o *Options) AddVariant(v Variant) error {
	if err := o.checkName(v.Name); err != nil {
		return err
	}
	var runs []seededRun
	for _, r := range v.Runs {
		given, err := r.Config.Options()
		if err != nil {
			return err
		}
		seed := given.Training.Seed
		r.Folder = filepath.Join(o.Folder, v.Name, seedFolder(seed))
		runs = append(runs, seededRun{r, seed, given})
	}
	sameSeed := func(a, b seededRun) bool { return a.Seed == b.Seed }
	otherSeeds := len(o.variants) > 0 && !slices.EqualFunc(runs, o.variants[0].Runs, sameSeed)
	if len(v.Runs) == 0 || otherSeeds {
		return fmt.Errorf("%s needs one run for each seed of the experiment", v.Name)
	}
	trained, inherited, err := runs[0].data().PlannedDirections()
	if err != nil {
		return err
	}
	o.variants = append(o.variants, &variant{v.Name, runs, trained, inherited})
	return nil
}

func seedFolder(seed uint64) string { return fmt.Sprintf("seed-%d", seed) }

func (o *Options) checkName(name string) error {
	hasOddSigns := strings.ContainsAny(name, `/\`) || strings.ContainsFunc(name, unicode.IsControl)
	fitsFolder := filepath.IsLocal(name) && !strings.HasPrefix(name, ".") && !hasOddSigns
	switch {
	case strings.TrimSpace(name) == "":
		return errors.New("each variant needs a name")
	case len(name) > longestName:
		return fmt.Errorf("the name %.40q... has more than %d bytes; shorten it", name, longestName)
	case !fitsFolder:
		const advice = "leave out slashes, control characters and a leading dot"
		return fmt.Errorf("the name %q cannot be that of a folder; %s", name, advice)
	case ownName.MatchString(name):
		return fmt.Errorf("names like %s are those of the experiment's own files; choose another", name)
	case slices.ContainsFunc(o.variants, func(v *variant) bool { return strings.EqualFold(v.Name, name) }):
		return fmt.Errorf("two variants are named %s, letter case aside; rename one", name)
	}
	return nil
}

// job is one run.
type job struct {
	seededRun
	number  int // from 1
	variant string
}

func (j job) String() string { return fmt.Sprintf("run %d (%s, seed %d)", j.number, j.variant, j.Seed) }

// jobs lists the runs seed by seed, so that a further seed keeps the numbers of the others.
func (o *Options) jobs() []job {
	var jobs []job
	for seed := 0; len(o.variants) > 0 && seed < len(o.variants[0].Runs); seed++ {
		for _, v := range o.variants {
			j := job{v.Runs[seed], len(jobs) + 1, v.Name}
			j.Machine = o.Machine
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// List writes a line for each run: its number, variant, seed, status and folder.
func (o *Options) List(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, j := range o.jobs() {
		fmt.Fprintf(table, "%d\t%s\tseed %d\t%s\t%s\n", j.number, j.variant, j.Seed, folder.Status(j.Folder), j.Folder)
	}
	return table.Flush()
}
