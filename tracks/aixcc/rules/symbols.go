package rules

// symbol stands for a value that many rows share.
type symbol int32

// symbols numbers values from 0, in the order that they come. No result may depend on that order.
type symbols[T comparable] struct {
	values []T
	known  map[T]symbol
}

// of returns a value's symbol, and gives it one if need be.
func (s *symbols[T]) of(value T) symbol {
	n, ok := s.known[value]
	if !ok {
		if s.known == nil {
			s.known = map[T]symbol{}
		}
		n = symbol(len(s.values)) //nolint:gosec // memory would run out first
		s.known[value], s.values = n, append(s.values, value)
	}
	return n
}
