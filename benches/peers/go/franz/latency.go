package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"klamm/peers/peer"
)

const stampBytes = 16

type latency struct {
	run, rate uint64
	start     time.Time
	// By sequence number, and 0 until the record arrives.
	nanos []int64
}

// runLatency sends at a fixed rate, and times each record from when it was due to when a consumer has it.
func runLatency(job peer.Job) string {
	// The pacer holds on to a processor of Go's scheduler while it sleeps, so it gets one more.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(runtime.NumCPU() + 1))
	keys, values := loadRecords(job)
	producer := connectProducer(job)
	defer producer.Close()
	consumer := connect(job,
		kgo.ConsumeTopics(job.Text("topic")),
		kgo.FetchMinBytes(int32(job.Number("fetch.min.bytes"))),
		kgo.FetchMaxWait(job.Millis("fetch.max.wait.ms")),
	)
	defer consumer.Close()
	// This is the producer's empty record, so the consumer's start-up is over.
	peer.Check(consumer.PollFetches(context.Background()).Err())
	runtime.GC()

	l := latency{uint64(job.Number("run")), uint64(job.Number("rate")), time.Now(), make([]int64, job.Number("count"))}
	var pacer sync.WaitGroup
	pacer.Go(func() { l.send(producer, keys, values) })
	l.receive(consumer)
	pacer.Wait()
	peer.Check(producer.Flush(context.Background()))
	return strings.Trim(fmt.Sprint(l.nanos), "[]")
}

func (l *latency) due(sequence uint64) time.Time {
	return l.start.Add(time.Duration(sequence * 1e9 / l.rate))
}

func (l *latency) send(producer *kgo.Client, keys, values cycle) {
	for sequence := range uint64(len(l.nanos)) {
		value := bytes.Clone(values.next())
		binary.BigEndian.PutUint64(value, l.run)
		binary.BigEndian.PutUint64(value[8:], sequence)
		sleepUntil(l.due(sequence))
		send(producer, keys.next(), value)
	}
}

// sleepUntil avoids time.Sleep, which an idle process rounds up to a millisecond.
func sleepUntil(due time.Time) {
	for wait := time.Until(due); wait > 0; wait = time.Until(due) {
		span := syscall.NsecToTimespec(int64(wait))
		_ = syscall.Nanosleep(&span, nil) // A signal only means another round.
	}
}

func (l *latency) receive(consumer *kgo.Client) {
	ctx, cancel := context.WithDeadline(context.Background(), l.due(uint64(len(l.nanos))).Add(10*time.Second))
	defer cancel()
	for missing := len(l.nanos); missing > 0; {
		fetches := consumer.PollFetches(ctx)
		now := time.Now()
		peer.Check(fetches.Err())
		fetches.EachRecord(func(record *kgo.Record) {
			if len(record.Value) < stampBytes || binary.BigEndian.Uint64(record.Value) != l.run {
				return
			}
			if sequence := binary.BigEndian.Uint64(record.Value[8:]); l.nanos[sequence] == 0 {
				l.nanos[sequence] = int64(now.Sub(l.due(sequence)))
				missing--
			}
		})
	}
}
