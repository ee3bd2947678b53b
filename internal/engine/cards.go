package engine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Cards returns the devices of a list such as "cuda:0,1,2,3", or nil for anything else.
func Cards(device string) (cards []string) {
	list, numbered := strings.CutPrefix(device, "cuda:")
	for number := range strings.SplitSeq(list, ",") {
		ordinal, err := strconv.ParseUint(number, 10, 16)
		if !numbered || err != nil {
			return nil
		}
		cards = append(cards, fmt.Sprint("cuda:", ordinal))
	}
	return cards
}

// OneOf returns the device of the i-th of count processes on this machine: the i-th GPU of a list,
// or of all that it sees. A single GPU serves any i, since a scheduler may show each process only its own.
func OneOf(device string, i, count int) (string, error) {
	cards := Cards(device)
	switch {
	case len(slices.Compact(slices.Sorted(slices.Values(cards)))) < len(cards):
		return "", fmt.Errorf("%s names a GPU twice; each rank needs its own", device)
	case len(cards) > 1 && len(cards) != count:
		return "", fmt.Errorf("%s is %d GPUs, and this machine has %d ranks; start one rank for each",
			device, len(cards), count)
	case len(cards) > 1:
		return cards[i], nil
	case device != "" && device != "auto" && device != "cuda":
		return device, nil
	}
	switch visible := countGPUs(); {
	case visible <= 1:
		return device, nil
	case visible < count:
		return "", fmt.Errorf("this machine has %d ranks and %d GPUs; start one rank for each, or choose --device cpu",
			count, visible)
	}
	return fmt.Sprint("cuda:", i), nil
}

// CheckCards refuses a list that names a GPU twice or names one that is not there, without opening any.
func CheckCards(device string) error {
	cards, visible := Cards(device), countGPUs()
	if _, err := OneOf(device, 0, len(cards)); err != nil {
		return err
	}
	for _, card := range cards {
		if ordinal, _ := strconv.Atoi(strings.TrimPrefix(card, "cuda:")); ordinal >= visible {
			_, err := Open(Options{Device: card}) // for its reason
			return err
		}
	}
	return nil
}
