package run

import "fmt"

// Stopped is the error of a run that was interrupted or ran out of time, and can be continued.
type Stopped struct {
	// Step is the last update that is saved, and Budget the number planned. Both are zero if training had not begun.
	Step, Budget int
	// Round is that of back-translation, whose training the other two then describe.
	Round int
}

func (s Stopped) Error() string {
	place := "stopped before training"
	switch {
	case s.Budget > 0 && s.Round > 0:
		place = fmt.Sprintf("stopped and saved at step %d of %d in round %d", s.Step, s.Budget, s.Round)
	case s.Budget > 0:
		place = fmt.Sprintf("stopped and saved at step %d of %d", s.Step, s.Budget)
	case s.Round > 0:
		place = fmt.Sprintf("stopped and saved while making the pairs of round %d", s.Round)
	}
	return place + "; run the same command to continue"
}

// ExitCode is EX_TEMPFAIL, by which a job script knows to queue itself again.
func (Stopped) ExitCode() int { return 75 }
