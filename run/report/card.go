package report

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/run/report/layout"
)

// card describes the model to someone who has only its folder, in Markdown under the header that model
// hubs read. It names no path or host and quotes no corpus. Like the weights, it does not depend on the
// clock or the threads.
func (r *Run) card() []byte {
	m := *r.Model
	var languages, quoted []string
	for _, code := range slices.Concat(m.Directions.Sources(), m.Directions.Targets()) {
		if !slices.Contains(languages, code) {
			languages = append(languages, code)
			quoted = append(quoted, strconv.Quote(code)) // or "no" would be false
		}
	}
	madeBy := facts{{Name: "Made by", Value: "tolk " + r.Manifest.Build.Version}}
	about := layout.Section{
		Title: "A translation model for " + strings.Join(languages, ", "),
		Note:  r.caveat(),
		Facts: slices.Concat(modelFacts(m, r.parameters()), usageFacts(m), r.trainingFacts(), madeBy),
	}
	if r.Finished() {
		about.Sections = []layout.Section{r.scores(), r.roundsSection()}
	} else {
		about.Note = "Training was not finished when this model was saved, so it has no scores."
	}
	corpora := r.dataSection()
	corpora.Tables = append(corpora.Tables, r.inputsTable(baseName))
	about.Sections = append(about.Sections, corpora)

	var first lang.Direction
	if len(m.Directions) > 0 { // which a damaged file may lack
		first = m.Directions[0]
	}
	command := translateCommand(".", m.Directions, first)
	card := fmt.Appendf(nil, cardLayout, strings.Join(quoted, ", "), about.Markdown(), layout.OneLine(command))
	return layout.Seal(card)
}

const cardLayout = `---
language: [%s]
pipeline_tag: translation
library_name: tolk
---

%s
## Use

In this folder, with a sentence on each line:

    %s < input.txt

The model knows only text like that of its corpora, and can leave things out or make them up. ` +
	"Their licences may limit its use.\n\n"

// version1Lines match each line that a card of version 1 can have.
var version1Lines = []string{
	``, `---`, `language: \[.*\]`, `pipeline_tag: translation`, `library_name: tolk`,
	`# A translation model for \S+(, \S+)*`, `## (Scores|Back-translation|Data|Use)`, `\| .* \|`,
	`- \*\*(Directions|Model|Size|Untrained routes|Search|Text rules|Longest source in training):\*\* .*`,
	`- \*\*(Format version|Length|Training|Fine-tuned from|Back-translated by|Made by):\*\* .*`,
	`Test sets`, `Dev sets, with greedy search`, `Monolingual text, before the filters of training`, `(BLEU|chrF): \S+`,
	`Training was not finished .* no scores\.`, `The corpus is synthetic, .* real text\.`,
	`Intervals are from .* another seed\.`, `Each score is the mean .* better route\.`,
	`This is the mix of round 0\. .* synthetic pairs\.`, `Share is a corpus's part .* goes through it\.`,
	`In this folder, with a sentence on each line:`, `    tolk translate \. .*< input\.txt`,
	`The model knows only text .* limit its use\.`,
}

var version1Card = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^---\n((` + strings.Join(version1Lines, "|") + `)\n)+$`)
})

// claimCard returns where the card goes, which is beside one that the user has written or edited.
func claimCard(path string) (string, error) { return layout.Claim(path, version1Card().Match) }
