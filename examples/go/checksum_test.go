package checksum

import "testing"

var sink uint64

func BenchmarkChecksum(b *testing.B) {
	b.Run("size=64 KiB", func(b *testing.B) {
		data := make([]byte, 64<<10)
		b.SetBytes(int64(len(data)))
		b.ResetTimer()
		for i := 0; i < b.N; i++ {
			sink = Of(data)
		}
	})
}

func BenchmarkControl(b *testing.B) {
	data := make([]byte, 64<<10)
	b.ResetTimer()
	for i := 0; i < b.N; i++ {
		sink = mix(data, 1)
	}
}
