// Package translate runs trained models, and any other [System].
//
// A [Translator] finds a system's codes for the languages that it is asked for, and takes a route: one step, or two
// through a pivot. It can choose among candidates, by MBR or with a reverse model, and translate a stream of lines.
// A [Chain] pivots through two translators, and a [Group] finds the route among several.
//
// All are safe for concurrent use. With a neural model on a CPU, the translation of a sentence depends on nothing
// but the model, the sentence and the [Options]: not on the other sentences, the batch size or the number of threads.
package translate

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"

	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/translate/system"
)

// These types are shared with the systems.
type (
	// System is a kind of translator.
	System = system.System
	// Hypothesis is one translation of a sentence.
	Hypothesis = system.Hypothesis
	// Likelihood is how probable a model finds a translation.
	Likelihood = system.Likelihood
	// Sampling draws translations at random.
	Sampling = system.Sampling
	// Prefix is text that translations must begin with.
	Prefix = system.Prefix
)

// ErrClosed is what a [Translator] returns after Close.
var ErrClosed = errors.New("the translator is closed")

// Translator is a [System] in use.
type Translator struct {
	system      System
	description system.Description
	threads     int // for the choice among candidates

	inUse  sync.RWMutex // read-locked by each call
	closed bool
}

// FromSystem returns a translator that owns a system: closing it closes the system, if that is an [io.Closer].
func FromSystem(s System) *Translator {
	return &Translator{system: s, description: s.Describe(), threads: runtime.GOMAXPROCS(0)}
}

// Describe returns the system's directions and abilities, which the caller must not change.
func (t *Translator) Describe() system.Description { return t.description }

// Device describes what the translator runs on.
func (t *Translator) Device() string { return t.description.Device }

// Trainable is a system whose weights can be replaced.
type Trainable interface {
	// SetWeights is never called beside another of the system's methods.
	SetWeights(m *model.Model) error
}

// SetWeights takes the weights of a model that differs from the translator's in nothing else, such as a
// later one of the same training. That is much quicker than a new translator. It waits for the calls in progress.
func (t *Translator) SetWeights(m *model.Model) error {
	trainable, ok := t.system.(Trainable)
	if !ok {
		return cannot("take new weights")
	}
	t.inUse.Lock()
	defer t.inUse.Unlock()
	if t.closed {
		return ErrClosed
	}
	return trainable.SetWeights(m)
}

// Close waits for the calls in progress and frees what the system holds.
func (t *Translator) Close() error {
	t.inUse.Lock()
	defer t.inUse.Unlock()
	if t.closed {
		return nil
	}
	t.closed = true
	if closer, ok := t.system.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// cannot refuses what a system lacks. The error is an [errors.ErrUnsupported].
func cannot(ability system.Ability) error {
	return fmt.Errorf("%w: this kind of model cannot %s; do without that, or use a neural model",
		errors.ErrUnsupported, ability)
}
