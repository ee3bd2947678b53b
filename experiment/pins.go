package experiment

import (
	"context"
	"fmt"
	"slices"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/run/folder"
)

// pins are what the runs of an experiment share, so that only their settings and seeds differ: one
// version of each file, the same rules for data, and the same held-out test sets.
type pins struct {
	files   data.FileLog
	version int
	tests   map[string][]data.HeldOutSet // by heldOutFrom
}

// apply leaves a run that has begun with its own rules and sets, since its manifest takes precedence.
func (p *pins) apply(j job) job {
	j.Pinned = data.Pinned{Files: &p.files, Version: p.version, HeldOut: p.tests[heldOutFrom(j.given.Data)]}
	return j
}

// heldOutFrom names the files that test sets are held out of. Only runs with the same files share
// lines: in another copy of the text, such as a tokenised one, they would not be found and left out.
func heldOutFrom(o data.Options) string {
	named := slices.DeleteFunc(slices.Clone(o.Train), func(c data.Corpus) bool {
		takenFrom := func(test data.Corpus) bool { return test.Corpus == c.Name }
		return c.Name == "" || !slices.ContainsFunc(o.Test, takenFrom)
	})
	if len(named) == 0 {
		named = o.Train
	}
	files := []byte(o.Root)
	for _, c := range named {
		files = fmt.Appendf(files, " %q %q %q", c.Path, c.Paths, c.Columns)
	}
	return string(files)
}

// jobs are those of the options, with the pins.
func (r *runner) jobs() []job {
	jobs := r.Options.jobs()
	for i := range jobs {
		jobs[i] = r.pins.apply(jobs[i])
	}
	return jobs
}

func (j job) begun() bool { return folder.Status(j.Folder) != folder.New }

// pin settles the rules and the held-out test sets of the runs that have not begun. It refuses
// variants that could not be compared.
func (r *runner) pin(ctx context.Context) error {
	leaders := r.leaders()
	if leaders[0].begun() {
		record, err := folder.Read(leaders[0].Folder)
		if err != nil {
			return err
		}
		r.pins.version = record.Manifest.DataRules()
	}
	earlierRules := r.pins.version != 0 && r.pins.version != data.Version
	if earlierRules {
		r.Progress.Printf("an earlier tolk began this experiment, so all of its runs read and clean data as that did")
	}
	var seen testSets
	for _, j := range leaders {
		if !j.given.Data.HoldsOutTests() {
			continue
		}
		sets, err := r.pinTests(ctx, j)
		if err != nil {
			return fmt.Errorf("%s: %w", j, err)
		}
		err = seen.add(j, sets)
		if err != nil && !earlierRules { // whose runs may still be finished
			return err
		}
	}
	return nil
}

// leaders returns one run of each variant. Those that have begun come first, and then those with the
// most directions, whose sets can serve the others.
func (r *runner) leaders() []job {
	directions := map[string]int{}
	for _, v := range r.variants {
		directions[v.Name] = len(v.trained)
	}
	var begun, others []job
	for _, j := range r.jobs() {
		if j.begun() {
			begun = append(begun, j)
		} else {
			others = append(others, j)
		}
	}
	slices.SortStableFunc(others, func(a, b job) int { return directions[b.variant] - directions[a.variant] })
	seen := map[string]bool{}
	return slices.DeleteFunc(append(begun, others...), func(j job) bool {
		repeated := seen[j.variant]
		seen[j.variant] = true
		return repeated
	})
}

// pinTests adds to the pins any set that a run holds out and that they lack, and returns its test sets.
func (r *runner) pinTests(ctx context.Context, j job) ([]data.Set, error) {
	j = r.pins.apply(j)
	draws, err := j.data().DrawsTests()
	if err != nil {
		return nil, err
	}
	if draws {
		drawn, err := j.HeldOutTests(ctx)
		if err != nil {
			return nil, err
		}
		from := heldOutFrom(j.given.Data)
		r.pins.tests[from] = append(r.pins.tests[from], drawn...)
		j = r.pins.apply(j)
	}
	if j.begun() {
		return run.TestSets(ctx, j.Folder, j.data())
	}
	return data.TestSets(ctx, j.data())
}

// testSets has the first run's text for each name and direction.
type testSets []testSet

type testSet struct {
	data.Set
	of job
}

// add refuses a run whose held-out lines are not those of the runs before it.
func (all *testSets) add(j job, sets []data.Set) error {
	for _, set := range sets {
		i := slices.IndexFunc(*all, func(t testSet) bool { return t.Name == set.Name && t.Direction == set.Direction })
		if i < 0 {
			*all = append(*all, testSet{set, j})
			continue
		}
		first := (*all)[i]
		heldOut := j.given.Data.HoldsOutTests() || first.of.given.Data.HoldsOutTests()
		if heldOut && !slices.Equal(first.References, set.References) {
			return unlikeSets(first.of, j, set.Name, set.Direction)
		}
	}
	return nil
}

func unlikeSets(a, b job, name string, d lang.Direction) error {
	remedy := "hold it out of the same files in each variant, or give it as files under data.test"
	if a.variant == b.variant {
		remedy = "an earlier tolk drew one for each seed, so compare one seed with --set 'seeds=[N]', " +
			"or start again in a new folder with --out"
	}
	const layout = "%s and %s hold out different lines as the test set %s %s, so they cannot be compared; %s"
	return fmt.Errorf(layout, a, b, name, d, remedy)
}
