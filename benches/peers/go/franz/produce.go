package main

import (
	"context"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"klamm/peers/peer"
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
func runProduce(job peer.Job) (wallNanos, cpuNanos int64) {
	keys, values := loadRecords(job)
	producer := connectProducer(job)
	defer producer.Close()
	runtime.GC()

	start, cpu := time.Now(), cpuTime()
	for range job.Number("count") {
		send(producer, keys.next(), values.next())
	}
	peer.Check(producer.Flush(context.Background()))
	return int64(time.Since(start)), cpuTime() - cpu
}

// connectProducer returns once one empty record is acknowledged, so the start-up is over.
func connectProducer(job peer.Job) *kgo.Client {
	options := []kgo.Opt{
		kgo.DefaultProduceTopic(job.Text("topic")),
		kgo.RequiredAcks(peer.Pick(acks, job.Text("acks"))),
		kgo.ProducerBatchMaxBytes(int32(job.Number("batch.size"))),
		kgo.ProducerLinger(job.Millis("linger.ms")),
		kgo.ProducerBatchCompression(peer.Pick(codecs, job.Text("compression.type"))),
		kgo.MaxBufferedBytes(job.Number("buffer.memory")),
		// Only bytes limit the buffer, as in the other clients.
		kgo.MaxBufferedRecords(10_000_000),
		// Its default, but staying on a partition for a whole batch, as Java does.
		kgo.RecordPartitioner(kgo.UniformBytesPartitioner(job.Number("batch.size"), true, true, nil)),
	}
	if job.Text("enable.idempotence") == "false" {
		options = append(options, kgo.DisableIdempotentWrite(), kgo.MaxProduceRequestsInflightPerBroker(5))
	}
	producer := connect(job, options...)
	peer.Check(producer.ProduceSync(context.Background(), kgo.StringRecord("")).FirstErr())
	return producer
}

func send(producer *kgo.Client, key, value []byte) {
	record := spare.Get().(*kgo.Record)
	*record = kgo.Record{Key: key, Value: value}
	producer.Produce(context.Background(), record, acknowledged)
}

func acknowledged(record *kgo.Record, err error) {
	peer.Check(err)
	spare.Put(record)
}

func cpuTime() int64 {
	var usage syscall.Rusage
	peer.Check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Utime.Nano() + usage.Stime.Nano()
}
