package align

import "math"

// positionModel is the part of a model that says where words come from.
type positionModel interface {
	// infer turns a grid of translation probabilities into one of posteriors, fills in its chances,
	// and adds to sums what estimate needs.
	infer(g *grid, sums *statistics)
	estimate(sums *statistics)
}

// nullShare is the probability of the NULL word in Model 2 and the HMM. It is small and not
// learned, so that an article which the other language writes as a suffix stays with its noun.
const nullShare = 0.01

// statistics are sums over the corpus, for one direction.
type statistics struct {
	likelihood float64
	// Model 2: how much farther from the diagonal the prior expects links than they are, and its variance.
	excess, variance float64
	// The HMM: the jumps of each width, then of all wider ones, and how many the model expected.
	jumps, expected [jumpKinds]float64
}

func (s *statistics) add(other *statistics) {
	s.likelihood += other.likelihood
	s.excess += other.excess
	s.variance += other.variance
	for kind := range s.jumps {
		s.jumps[kind] += other.jumps[kind]
		s.expected[kind] += other.expected[kind]
	}
}

func newPositionModel(model Model) positionModel {
	switch model {
	case Model2:
		return &diagonal{tension: 4}
	case HMM:
		return newMarkov()
	default:
		return uniform{}
	}
}

// normalize scales values to sum to 1, and returns their former sum.
func normalize(values []float64) float64 {
	total := 0.0
	for _, value := range values {
		total += value
	}
	scale := 1 / total
	for i := range values {
		values[i] *= scale
	}
	return total
}

// uniform is Model 1.
type uniform struct{}

func (uniform) infer(g *grid, _ *statistics) {
	for j := range g.rows {
		g.chances[j] = normalize(g.row(j)) / float64(g.cols)
	}
}

func (uniform) estimate(*statistics) {}

// diagonal is Model 2 with the prior exp(-tension * distance), where the distance is that between
// the two words' relative places in their sentences.
type diagonal struct{ tension float64 }

func (d *diagonal) infer(g *grid, sums *statistics) {
	given := g.cols - 1
	// The prior is a ratio of two exponentials, so it takes one for each word and not for each cell.
	rising := g.scratch(2 * given)
	rising, falling := rising[:given], rising[given:]
	step := 1 / float64(given)
	for i := range rising {
		rising[i] = math.Exp(d.tension * (float64(i) + 0.5) * step)
		falling[i] = 1 / rising[i]
	}
	for j := range g.rows {
		row, place := g.row(j), (float64(j)+0.5)/float64(g.rows)
		up := math.Exp(d.tension * place)
		down := 1 / up
		var total, mean, square, linked, observed float64
		for i := range given {
			prior, distance := rising[i]*down, place-(float64(i)+0.5)*step
			if distance < 0 {
				prior, distance = falling[i]*up, -distance
			}
			row[i+1] *= prior
			total += prior
			mean += prior * distance
			square += prior * distance * distance
			linked += row[i+1]
			observed += row[i+1] * distance
		}
		row[0] *= total * nullShare / (1 - nullShare)
		all := normalize(row)
		g.chances[j] = all * (1 - nullShare) / total
		mean /= total
		sums.excess += (linked*mean - observed) / all
		sums.variance += linked / all * (square/total - mean*mean)
	}
}

// estimate takes one Newton step on the tension.
func (d *diagonal) estimate(sums *statistics) {
	const loosest, tightest = 0.1, 14
	if sums.variance > 0 {
		d.tension = min(max(d.tension+sums.excess/sums.variance, loosest), tightest)
	}
}
