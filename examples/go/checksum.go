// Package checksum is a library with something to measure.
package checksum

const PASSES = 1

// Of mixes every byte into the result.
func Of(data []byte) uint64 {
	return mix(data, PASSES)
}

//go:noinline
func mix(data []byte, passes int) (sum uint64) {
	for pass := 0; pass < passes; pass++ {
		for _, b := range data {
			sum = (sum ^ uint64(b)) * 1099511628211
		}
	}
	return sum
}
