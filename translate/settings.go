package translate

import "github.com/tolk-mt/tolk/translate/system"

// Setting chooses where a [Translator] runs.
type Setting func(*system.Settings)

// WithDevice chooses "auto" (the default), "cpu" or "cuda[:N]".
func WithDevice(name string) Setting { return func(s *system.Settings) { s.Device = name } }

// WithThreads limits the CPU threads. The default is one for each core.
func WithThreads(threads int) Setting { return func(s *system.Settings) { s.Threads = threads } }

// WithPrecision chooses "float32", "int8" on a CPU, "fp16" on a GPU, or "bf16" on either if it has the
// instructions. The default is float32 on a CPU, and a GPU's fastest.
func WithPrecision(name string) Setting { return func(s *system.Settings) { s.Precision = name } }

// WithNotices passes on what a user should know about the choice of device, such as a GPU that is not used.
func WithNotices(notice func(string)) Setting { return func(s *system.Settings) { s.Notice = notice } }
