package team

import (
	"context"
	"encoding/json"
	"errors"
	"os"

	"github.com/tolk-mt/tolk/internal/collective"
	"github.com/tolk-mt/tolk/internal/engine"
)

// outcomeVariable names the file in which the leader leaves its error for the process that launched
// it. As an exit status, mpirun would bury it under a report of its own.
const outcomeVariable = "TOLK_OUTCOME"

type outcome struct {
	Message string
	Status  int
}

func (o outcome) Error() string { return o.Message }

func (o outcome) ExitCode() int { return o.Status }

// launch runs a rank for each GPU of a list.
func launch(ctx context.Context, device string, ranks int) error {
	if err := engine.CheckCards(device); err != nil {
		return err
	}
	file, err := os.CreateTemp("", "tolk-outcome-")
	if err != nil {
		return err
	}
	defer func() { _, _ = file.Close(), os.Remove(file.Name()) }() // it is only read
	if err := collective.Launch(ctx, ranks, outcomeVariable+"="+file.Name()); err != nil {
		return err
	}
	var failure outcome
	if err := json.NewDecoder(file).Decode(&failure); err != nil || failure.Status == 0 {
		return err
	}
	return failure
}

// handOver passes the leader's error on to the process that launched it, if that is a tolk.
func handOver(err error) error {
	path, result := os.Getenv(outcomeVariable), outcome{}
	if path == "" {
		return err
	}
	if err != nil {
		result = outcome{err.Error(), 1}
	}
	if coded, ok := errors.AsType[interface {
		error
		ExitCode() int
	}](err); ok {
		result.Status = coded.ExitCode()
	}
	content, _ := json.Marshal(result) // a string and a number
	if failed := os.WriteFile(path, content, 0o600); failed != nil {
		return errors.Join(err, failed)
	}
	return nil
}
