package main

import (
	"context"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

var (
	acks   = map[string]kgo.Acks{"0": kgo.NoAck(), "1": kgo.LeaderAck(), "all": kgo.AllISRAcks()}
	codecs = map[string]kgo.CompressionCodec{
		"none":   kgo.NoCompression(),
		"gzip":   kgo.GzipCompression(),
		"snappy": kgo.SnappyCompression(),
		"lz4":    kgo.Lz4Compression(),
		"zstd":   kgo.ZstdCompression(),
	}
	// Records are reused once they are acknowledged.
	spare = sync.Pool{New: func() any { return new(kgo.Record) }}
)

// runProduce sends at full speed.
func runProduce(job job) (wallNanos, cpuNanos int64) {
	keys, values := loadRecords(job)
	producer := connectProducer(job)
	defer producer.Close()
	runtime.GC()

	start, cpu := time.Now(), cpuTime()
	for range job.number("count") {
		send(producer, keys.next(), values.next())
	}
	check(producer.Flush(context.Background()))
	return int64(time.Since(start)), cpuTime() - cpu
}

// connectProducer returns once one empty record is acknowledged, so the start-up is over.
func connectProducer(job job) *kgo.Client {
	options := []kgo.Opt{
		kgo.DefaultProduceTopic(job.text("topic")),
		kgo.RequiredAcks(pick(acks, job.text("acks"))),
		kgo.ProducerBatchMaxBytes(int32(job.number("batch.size"))),
		kgo.ProducerLinger(job.millis("linger.ms")),
		kgo.ProducerBatchCompression(pick(codecs, job.text("compression.type"))),
		kgo.MaxBufferedBytes(job.number("buffer.memory")),
		// Only bytes limit the buffer, as in the other clients.
		kgo.MaxBufferedRecords(10_000_000),
		// Its default, but staying on a partition for a whole batch, as Java does.
		kgo.RecordPartitioner(kgo.UniformBytesPartitioner(job.number("batch.size"), true, true, nil)),
	}
	if job.text("enable.idempotence") == "false" {
		options = append(options, kgo.DisableIdempotentWrite(), kgo.MaxProduceRequestsInflightPerBroker(5))
	}
	producer := job.client(options...)
	check(producer.ProduceSync(context.Background(), kgo.StringRecord("")).FirstErr())
	return producer
}

func send(producer *kgo.Client, key, value []byte) {
	record := spare.Get().(*kgo.Record)
	*record = kgo.Record{Key: key, Value: value}
	producer.Produce(context.Background(), record, acknowledged)
}

func acknowledged(record *kgo.Record, err error) {
	check(err)
	spare.Put(record)
}

func cpuTime() int64 {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Utime.Nano() + usage.Stime.Nano()
}
