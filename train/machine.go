package train

import (
	"github.com/tolk-mt/tolk/internal/engine"
	"github.com/tolk-mt/tolk/internal/parallel"
	"github.com/tolk-mt/tolk/internal/progress"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/train/team"
	"github.com/tolk-mt/tolk/translate"
)

// Machine says where work is done and reported. On a CPU, only the precision and the number of ranks
// change a result, by rounding.
type Machine struct {
	// Device is "auto" or empty, "cpu" or "cuda[:N]".
	Device string
	// Threads defaults to all cores.
	Threads int
	// Precision is "float32", "bf16", "fp16" or, only to translate, "int8". Auto (or empty) is the device's
	// fastest but int8, and float32 to translate on a CPU.
	Precision string
	Progress  *progress.Reporter
	// Team, unless nil, is the ranks that share the work; see [Machine.Leading].
	Team *team.Team
}

// Check refuses an absurd number of threads.
func (m Machine) Check() error { return parallel.CheckThreads(m.Threads) }

// Engine returns the choice of device.
func (m Machine) Engine() engine.Options {
	return engine.Options{Device: m.Device, Threads: m.Threads, Precision: m.Precision, Notice: m.notice}
}

// Leading returns the machine as the leader of a team, which may be nil.
func (m Machine) Leading(t *team.Team) Machine {
	m.Team = t
	if t != nil {
		m.Device = t.Engine().Device
	}
	return m
}

// OpenDevice opens the device, and reports what there is to say about it.
func (m Machine) OpenDevice() (engine.Device, error) {
	if m.Team != nil {
		return m.Team.Device(), nil
	}
	return engine.Open(m.Engine())
}

// OpenModels opens a model folder or a run folder on the device, or several as an ensemble.
func (m Machine) OpenModels(dirs ...string) (*translate.Translator, error) {
	return translate.OpenEnsemble(dirs, append(m.settings(), translate.WithNotices(m.notice))...)
}

func (m Machine) notice(text string) { m.Progress.Printf("%s", text) }

// NewTranslator puts a model on the device of each rank.
func (m Machine) NewTranslator(trained *model.Model) (*team.Translator, error) {
	return m.Team.NewTranslator(trained, m.settings()...)
}

func (m Machine) settings() []translate.Setting {
	return []translate.Setting{
		translate.WithDevice(m.Device), translate.WithThreads(m.Threads), translate.WithPrecision(m.Precision),
	}
}
