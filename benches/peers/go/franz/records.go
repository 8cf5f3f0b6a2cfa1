package main

import (
	"bytes"
	"os"
	"strconv"

	"klamm/peers/peer"
)

// cycle gives out keys or values that were made ahead, in turn.
type cycle struct {
	// One flat slice leaves the collector no pointers to follow.
	bytes            []byte
	size, step, from int
}

func loadRecords(job peer.Job) (keys, values cycle) {
	keys = cycle{size: 8, step: 8}
	for i := range job.Number("keys") {
		keys.bytes = strconv.AppendInt(keys.bytes, int64(10_000_000+i), 10)
	}
	lines := peer.Must(os.ReadFile(job.Text("values")))
	size := bytes.IndexByte(lines, '\n')
	return keys, cycle{bytes: lines, size: size, step: size + 1}
}

func (c *cycle) next() []byte {
	if c.bytes == nil {
		return nil
	}
	if c.from == len(c.bytes) {
		c.from = 0
	}
	item := c.bytes[c.from : c.from+c.size]
	c.from += c.step
	return item
}
