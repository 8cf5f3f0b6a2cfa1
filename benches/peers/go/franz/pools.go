package main

import (
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
)

// inflatedBytes holds a batch of 16 KiB, which the producer may overfill by a quarter when it compresses.
const inflatedBytes = 20 << 10

// pools serves all consumers, so it stays warm from one job to the next.
var pools consumerPools

type consumerPools struct {
	records stack[kgo.Record]
	bytes   stack[byte]
}

var (
	_ kgo.PoolRecords         = &pools
	_ kgo.PoolDecompressBytes = &pools
)

func (p *consumerPools) GetRecords(n int) []kgo.Record   { return p.records.get(n) }
func (p *consumerPools) PutRecords(records []kgo.Record) { p.records.put(records) }
func (p *consumerPools) PutDecompressBytes(bytes []byte) { p.bytes.put(bytes) }

func (p *consumerPools) GetDecompressBytes([]byte, kgo.CompressionCodecType) []byte {
	return p.bytes.get(inflatedBytes)
}

// stack is a pool that, unlike sync.Pool, no collection empties, and whose put does not allocate.
type stack[T any] struct {
	mutex sync.Mutex
	spare [][]T
}

func (s *stack[T]) get(capacity int) []T {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if last := len(s.spare) - 1; last >= 0 {
		slice := s.spare[last]
		if s.spare = s.spare[:last]; cap(slice) >= capacity {
			return slice[:0]
		}
	}
	return make([]T, 0, capacity)
}

func (s *stack[T]) put(slice []T) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.spare = append(s.spare, slice)
}
