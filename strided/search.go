package strided

// searchBudget bounds the tries in one search. Views cut from one tensor need a handful.
const searchBudget = 2048

// A term stands for any multiple of stride, from 0 to steps times.
type term struct{ stride, steps int64 }

// insertTerm keeps terms sorted by stride, smallest first. The slice must have room.
func insertTerm(terms []term, t term) []term {
	i := len(terms)
	terms = terms[:i+1]
	for ; i > 0 && terms[i-1].stride > t.stride; i-- {
		terms[i] = terms[i-1]
	}
	terms[i] = t
	return terms
}

// A search decides whether some terms can add up to a target, or to within slack below it.
// That is a knapsack problem, so it gives up after a while, and answers that they can.
type search struct {
	terms [2 * MaxRank]term
	count int
	slack int64
	tries int
	// The largest sum of terms[:i], and the divisor of all their sums.
	most, divisor [2*MaxRank + 1]int64
}

func (s *search) add(t term) {
	if t.stride != 0 && t.steps > 0 {
		s.count = len(insertTerm(s.terms[:s.count], t))
	}
}

// addDims adds the dims of t, with strides in bytes.
func (s *search) addDims(t *Tensor) {
	for d, n := range t.dims() {
		s.add(term{int64(abs(t.strides[d])) * int64(t.dtype.Size()), int64(n - 1)})
	}
}

func (s *search) reaches(target int64) bool {
	n := 0
	for _, t := range s.terms[:s.count] {
		// A term that only extends the even spacing of the one before is part of it.
		if last := &s.terms[max(n-1, 0)]; n > 0 && t.stride%last.stride == 0 && t.stride/last.stride <= last.steps+1 {
			last.steps += t.stride / last.stride * t.steps
		} else {
			s.terms[n] = t
			n++
		}
	}
	for i, t := range s.terms[:n] {
		s.most[i+1] = s.most[i] + t.stride*t.steps
		s.divisor[i+1] = gcd(t.stride, s.divisor[i])
	}
	return s.solve(n, target)
}

// solve tries each multiple of terms[n-1] that leaves a target which the smaller terms can reach.
func (s *search) solve(n int, target int64) bool {
	if n == 0 {
		return target <= s.slack
	}
	if target%s.divisor[n] > s.slack {
		return false
	}
	t := s.terms[n-1]
	least := max(target-s.most[n-1]-s.slack, 0)
	for k := min(target/t.stride, t.steps); k*t.stride >= least; k-- {
		if s.tries++; s.tries > searchBudget || s.solve(n-1, target-k*t.stride) {
			return true
		}
	}
	return false
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
