package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/run/report/layout"
)

const syntheticNote = "The corpus is synthetic, so the scores say nothing about real text."

// Page is the run's report.
func (r *Run) Page() layout.Section {
	const note = "The training loss includes dropout and label smoothing. Dev scores are of greedy search."
	return r.pageWith(layout.Section{Title: "Training", Charts: r.charts(), Note: note})
}

// Details is the report without its curves.
func (r *Run) Details() layout.Section { return r.pageWith(layout.Section{Title: "Training"}) }

// pageWith adds the facts of the model and its training to a section, and puts that after the scores.
func (r *Run) pageWith(training layout.Section) layout.Section {
	if r.Model != nil {
		training.Facts = modelFacts(*r.Model, r.parameters())
	}
	training.Facts = append(training.Facts, r.runFacts()...)
	return layout.Section{
		Title: r.Name, Note: r.caveat(), Facts: r.stateFacts(),
		Sections: []layout.Section{
			r.scores(), r.roundsSection(), training, r.dataSection(), r.examples(), r.heatMaps(), r.repeatSection(),
		},
	}
}

// summary holds no text of the corpus.
func (r *Run) summary() layout.Section {
	return layout.Section{
		Title: r.Name, Note: r.caveat(), Facts: slices.Concat(r.stateFacts(), r.runFacts()),
		Sections: []layout.Section{r.scores(), r.roundsSection(), r.dataSection()},
	}
}

func (r *Run) caveat() string {
	if !r.Finished() {
		return ""
	}
	var caveats []string
	if r.Results.Synthetic {
		caveats = append(caveats, syntheticNote)
	}
	const lacking = "The model does not have %s, which it %s: the output was in another language."
	for _, d := range r.Results.Unlearned {
		caveats = append(caveats, fmt.Sprintf(lacking, d, "did not learn"))
	}
	for _, d := range r.Results.Forgotten {
		caveats = append(caveats, fmt.Sprintf(lacking, d, "forgot"))
	}
	return strings.Join(caveats, " ")
}

// parameters returns 0 until the run is finished.
func (r *Run) parameters() int {
	if !r.Finished() {
		return 0
	}
	return r.Results.Train.Parameters
}

func (r *Run) examples() layout.Section {
	section := layout.Section{
		Title: "Best and worst translations",
		Note:  "Ranked by each line's chrF against its reference.",
	}
	if r.Analysis == nil {
		return section
	}
	list := func(title string, examples []folder.Example) layout.Examples {
		listed := layout.Examples{Title: title}
		for _, e := range examples {
			listed.Lines = append(listed.Lines, layout.Example{
				Label:  fmt.Sprintf("line %d, chrF %.1f", e.Line, e.ChrF),
				Source: e.Source, Translation: e.Translation, Reference: e.Reference,
			})
		}
		return listed
	}
	for i, set := range r.Analysis.Sets {
		title := fmt.Sprintf("%s %s", set.Name, set.Direction)
		if set.Route != lang.Direct {
			title += fmt.Sprintf(", %s", set.Route)
		}
		section.Sections = append(section.Sections, layout.Section{
			Title: title, Folded: i > 0, Examples: []layout.Examples{list("Best", set.Best), list("Worst", set.Worst)},
		})
	}
	return section
}

func (r *Run) heatMaps() layout.Section {
	section := layout.Section{
		Title: "Attention",
		Note: "Each row is a subword of the translation, shaded by how much it attends to each subword " +
			"of the source. A dot (·) marks one that continues a word.",
	}
	if r.Analysis == nil {
		return section
	}
	for _, a := range r.Analysis.Attention {
		if a.Sound() {
			section.HeatMaps = append(section.HeatMaps, layout.HeatMap{
				Caption: fmt.Sprintf("%s %s, line %d", a.Name, a.Direction, a.Line),
				Rows:    legible(a.Target), Columns: legible(a.Source), Weights: a.Weights,
			})
		}
	}
	return section
}

// legible marks the subwords that continue a word, where subword models mark the many that begin one.
func legible(subwords []string) []string {
	labels := make([]string, len(subwords))
	for i, subword := range subwords {
		label, begins := strings.CutPrefix(subword, "▁")
		first, _ := utf8.DecodeRuneInString(label)
		if !begins && unicode.In(first, unicode.Letter, unicode.Number, unicode.Mark) {
			label = "·" + label
		}
		labels[i] = cmp.Or(label, "␣")
	}
	return labels
}
