package conformance

import (
	"fmt"
	"math"
	"slices"
)

// Compare reports the first value that differs by more than tolerance times the larger of 1 and
// its result's greatest magnitude. A NaN passes only where one is wanted.
func Compare(got, want [][]float32, tolerance float64) error {
	for r := range want {
		if len(got[r]) != len(want[r]) {
			return fmt.Errorf("result %d has %d values, not %d", r, len(got[r]), len(want[r]))
		}
		allowed := tolerance * max(1, magnitude(want[r]))
		for i, value := range want[r] {
			bothNaN := math.IsNaN(float64(value)) && math.IsNaN(float64(got[r][i]))
			if !bothNaN && !near(got[r][i], value, allowed) {
				return fmt.Errorf("value %d of result %d is %g, not %g", i, r, got[r][i], value)
			}
		}
	}
	return nil
}

// CompareRows reports the first value of a matrix that differs by more than tolerance times the
// greatest magnitude in its own row, so that large rows hide no fault in small ones. NaN never passes.
//
// A long row is judged in stretches of one head's width, and very short rows are judged together.
// A stretch whose terms cancel keeps their rounding, so none counts as less than the median one.
func CompareRows(got, want []float32, cols int, tolerance float64) error {
	if len(got) != len(want) {
		return fmt.Errorf("there are %d values, not %d", len(got), len(want))
	}
	stretches := cut(want, cols)
	least, i := leastMagnitude(stretches), 0
	for _, stretch := range stretches {
		allowed := tolerance * max(least, magnitude(stretch))
		for _, value := range stretch {
			if !near(got[i], value, allowed) {
				return fmt.Errorf("row %d has %g in column %d, not %g ± %.2g", i/cols, got[i], i%cols, value, allowed)
			}
			i++
		}
	}
	return nil
}

// cut divides a matrix into the stretches of [CompareRows].
func cut(matrix []float32, cols int) (stretches [][]float32) {
	const fewest, head = 16, 64
	if cols < fewest {
		rows := (fewest + cols - 1) / cols
		return chunks(matrix, rows*cols)
	}
	for row := range slices.Chunk(matrix, cols) {
		stretches = append(stretches, chunks(row, head)...)
	}
	return stretches
}

// chunks cuts values into parts of the given size. The last part also takes what is left over.
func chunks(values []float32, size int) (parts [][]float32) {
	for len(values) >= 2*size {
		parts, values = append(parts, values[:size]), values[size:]
	}
	return append(parts, values)
}

func leastMagnitude(stretches [][]float32) float64 {
	var magnitudes []float64
	for _, stretch := range stretches {
		if m := magnitude(stretch); m > 0 {
			magnitudes = append(magnitudes, m)
		}
	}
	slices.Sort(magnitudes)
	// A matrix that is all this small is zero but for rounding, and the terms of the cases are about 1.
	const rounding, ofZero = 1e-6, 0.01
	if len(magnitudes) == 0 || magnitudes[len(magnitudes)-1] < rounding {
		return ofZero
	}
	return magnitudes[len(magnitudes)/2]
}

// magnitude returns the greatest that is finite.
func magnitude(values []float32) (greatest float64) {
	for _, value := range values {
		if m := math.Abs(float64(value)); m > greatest && !math.IsInf(m, 0) {
			greatest = m
		}
	}
	return greatest
}

func near(a, b float32, allowed float64) bool {
	return a == b || math.Abs(float64(a)-float64(b)) <= allowed
}
