package train

import (
	"fmt"
	"regexp"
	"strconv"
	"time"
)

// Interval is a number of updates or, if that is zero, a length of time.
type Interval struct {
	Steps int
	Time  time.Duration
}

// UnmarshalText reads "500" or "10m".
func (i *Interval) UnmarshalText(text []byte) error {
	if steps, err := strconv.Atoi(string(text)); err == nil && steps > 0 {
		*i = Interval{Steps: steps}
	} else if duration, err := time.ParseDuration(string(text)); err == nil && duration > 0 {
		*i = Interval{Time: duration}
	} else {
		return fmt.Errorf("expected a number of updates, or a duration such as 30s, 10m or 1h, but found %.60q", text)
	}
	return nil
}

// zeroUnits matches the end of "10m0s" and of "1h0m0s".
var zeroUnits = regexp.MustCompile(`([hm])(0m)?0s$`)

func (i Interval) String() string {
	if i.Steps > 0 {
		return strconv.Itoa(i.Steps)
	}
	return zeroUnits.ReplaceAllString(i.Time.String(), "$1")
}

// due reports whether the interval ends with this step, given the time since it last ended.
func (i Interval) due(step int, elapsed time.Duration) bool {
	if i.Steps > 0 {
		return step%i.Steps == 0
	}
	return i.Time > 0 && elapsed >= i.Time
}
