// Package kernels holds the CUDA C of the GPU's kernels, and the PTX that is compiled from it ahead
// of time, so that users need no CUDA compiler. The sources include no toolkit header.
//
// After changing a source or a constant here, run go generate -tags gpu on this package.
package kernels

import (
	"compress/gzip"
	"embed"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// Precision is the form in which activations are stored and multiplied.
type Precision string

// The precisions.
const (
	BF16    Precision = "bf16"
	FP16    Precision = "fp16"
	Float32 Precision = "float32"
)

// Precisions lists them all.
var Precisions = []Precision{BF16, FP16, Float32}

// Constants that the host and the kernels share.
const (
	WideLanes     = 8  // the numbers that a thread loads at once, where widths and addresses allow
	Strip         = 8  // the threads side by side in a sum over rows
	MaxDeliveries = 63 // in one parcel
)

// The kinds of delivery in a parcel.
const (
	DeliverWords = iota
	DeliverReals
	DeliverZeros
)

// The instructions of a chain, which works on the rows of a loop's step.
const (
	RowSum = iota
	RowCopyWords
	RowResidual
	RowGRU
	RowGRUGrad
	RowLSTM
	RowLSTMGrad
)

// The shape of a chain. A block has a thread for each operand of the longest.
const (
	ChainLength = 32
	RowReads    = 5
	RowWrites   = 3
	// ShiftInitial marks an operand that has the rows of step 0 only.
	ShiftInitial = 2
)

// Module is one compilation of a source.
type Module struct {
	Precision Precision
	// Lanes is 1 or WideLanes.
	Lanes int
	// Head is the head size of a module of tiled attention, and 0 for a general module.
	Head int
}

// Modules lists those that are embedded.
func Modules() []Module {
	var modules []Module
	for _, p := range Precisions {
		modules = append(modules, Module{p, WideLanes, 0}, Module{p, 1, 0})
		if p != Float32 {
			modules = append(modules, Module{p, WideLanes, 32}, Module{p, WideLanes, 64})
		}
	}
	return modules
}

func (m Module) String() string {
	if m.Head > 0 {
		return fmt.Sprintf("%s-head%d", m.Precision, m.Head)
	}
	return fmt.Sprintf("%s-lanes%d", m.Precision, m.Lanes)
}

// Source returns the file that the module is compiled from.
func (m Module) Source() string {
	if m.Head > 0 {
		return "tiled.cu"
	}
	return "general.cu"
}

// Threads returns the size of every block.
func (m Module) Threads() int {
	if m.Head > 0 {
		return 128
	}
	return 256
}

// Capability returns the lowest compute capability that runs the module, as 75 for 7.5.
func (m Module) Capability() int {
	switch {
	case m.Precision == BF16:
		return 80
	case m.Head > 0:
		return 75
	}
	return 70
}

// Defines returns the compiler options that select the module and pass it the shared constants.
func (m Module) Defines() []string {
	values := map[string]any{
		strings.ToUpper(string(m.Precision)): 1, "LANES": m.Lanes, "THREADS": m.Threads(), "STRIP": Strip,

		"MAX_DELIVERIES": MaxDeliveries, "DELIVER_WORDS": DeliverWords, "DELIVER_REALS": DeliverReals,
		"RELU": int(kernel.ReLU), "TANH": int(kernel.Tanh),

		"ROW_SUM": RowSum, "ROW_COPY_WORDS": RowCopyWords, "ROW_RESIDUAL": RowResidual, "ROW_GRU": RowGRU,
		"ROW_GRU_GRAD": RowGRUGrad, "ROW_LSTM": RowLSTM, "ROW_LSTM_GRAD": RowLSTMGrad,
		"CHAIN_LENGTH": ChainLength, "ROW_READS": RowReads, "ROW_WRITES": RowWrites, "SHIFT_INITIAL": ShiftInitial,

		"MIX_FIRST": uint32(kernel.MixFirst), "MIX_SECOND": uint32(kernel.MixSecond),
		"COLUMN_STRIDE": uint32(kernel.ColumnStride),
		"NORM_EPSILON":  kernel.NormEpsilon, "NESTEROV_EPSILON": kernel.NesterovEpsilon,

		"SETTING_RATE": kernel.SettingRate, "SETTING_AVERAGING_SHARE": kernel.SettingAveragingShare,
		"SETTING_FIRST_MOMENT": kernel.SettingFirstMoment, "SETTING_SECOND_MOMENT": kernel.SettingSecondMoment,

		"STATUS_SCALE": kernel.StatusScale, "STATUS_NORM": kernel.StatusNorm, "STATUS_LOSS_SUM": kernel.StatusLossSum,
		"STATUS_TAKEN": kernel.StatusTaken, "STATUS_SKIPPED": kernel.StatusSkipped, "STATUS_SKIP_RUN": kernel.StatusSkipRun,
		"STATUS_LONGEST_SKIP_RUN": kernel.StatusLongestSkipRun, "STATUS_BACKOFF": kernel.StatusBackoff,
		"STATUS_CLEAN_RUN": kernel.StatusCleanRun, "FULL_BACKOFF": kernel.FullBackoff,
	}
	if m.Head > 0 {
		values["HEAD"] = m.Head
	}
	var defines []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		format := "-D%s=%d"
		switch values[name].(type) {
		case uint32:
			format = "-D%s=%du"
		case float64:
			format = "-D%s=%ef"
		}
		defines = append(defines, fmt.Sprintf(format, name, values[name]))
	}
	return defines
}

// File returns where the module's PTX lies in this package.
func (m Module) File() string { return "ptx/" + m.String() + ".ptx.gz" }

//go:embed ptx
var compiled embed.FS

// PTX returns the compiled module. Its first line is a comment with the module's name.
func (m Module) PTX() (string, error) {
	file, err := compiled.Open(m.File())
	if err != nil {
		return "", err
	}
	text, err := gzip.NewReader(file)
	if err != nil {
		return "", err
	}
	ptx, err := io.ReadAll(text)
	return string(ptx), err
}

// entryMark begins the PTX of each kernel. The compiler declares all that kernels share before the first.
const entryMark = "\n.visible .entry "

// Kernel returns the PTX of a module that has only the named one of this module's kernels.
func (m Module) Kernel(name string) (string, error) {
	ptx, err := m.PTX()
	if err != nil {
		return "", err
	}
	parts := strings.Split(ptx, entryMark)
	for _, entry := range parts[1:] {
		if strings.HasPrefix(entry, name+"(") {
			return parts[0] + entryMark + entry, nil
		}
	}
	return "", fmt.Errorf("%s has no kernel %s", m, name)
}
