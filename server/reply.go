package server

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/tolk-mt/tolk/internal/textio"
)

// statusError is an error that is told to the client.
type statusError struct {
	status int
	error
}

func refusal(status int, format string, args ...any) error {
	return statusError{status, fmt.Errorf(format, args...)}
}

func invalid(format string, args ...any) error {
	return refusal(http.StatusBadRequest, format, args...)
}

func fail(w http.ResponseWriter, err error) {
	refused, _ := errors.AsType[statusError](err)
	if refused.status == http.StatusTooManyRequests || refused.status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	reply(w, cmp.Or(refused.status, http.StatusInternalServerError), map[string]string{"error": err.Error()})
}

// reply ignores errors, which mean that the client has gone.
func reply(w http.ResponseWriter, status int, value any) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(transferTimeout))
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = textio.NewJSONEncoder(w, "").Encode(value)
}
