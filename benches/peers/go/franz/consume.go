package main

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"klamm/peers/peer"
)

var isolations = map[string]kgo.IsolationLevel{
	"read_uncommitted": kgo.ReadUncommitted(),
	"read_committed":   kgo.ReadCommitted(),
}

// runConsume reads a topic from its start. The client checks CRCs unless told not to.
func runConsume(job peer.Job) {
	consumer := connect(job, consumerOptions(job)...)
	defer consumer.Close()
	records, checksum := 0, 0
	for count := job.Number("count"); records < count; {
		fetches := consumer.PollFetches(context.Background())
		peer.Check(fetches.Err())
		fetches.EachPartition(func(partition kgo.FetchTopicPartition) {
			records += len(partition.Records)
			checksum += visit(partition.Records)
		})
	}
	fmt.Println(records, checksum)
}

func visit(records []*kgo.Record) (sum int) {
	for _, record := range records {
		sum += peer.Checksum(record.Offset, record.Key, record.Value)
		for _, header := range record.Headers {
			sum += len(header.Value)
		}
		record.Recycle()
	}
	return sum
}

func consumerOptions(job peer.Job) []kgo.Opt {
	options := []kgo.Opt{
		kgo.ConsumeTopics(job.Text("topic")),
		kgo.FetchIsolationLevel(peer.Pick(isolations, job.Text("isolation.level"))),
	}
	if job["pools"] != "false" {
		options = append(options, kgo.WithPools(&pools))
	}
	if job.Has("fetch.bytes") {
		options = append(options, kgo.FetchMaxPartitionBytes(int32(job.Number("fetch.bytes"))))
	}
	if job.Has("group") {
		options = append(options, kgo.ConsumerGroup(job.Text("group")))
	}
	if job.Has("ca") {
		options = append(options, kgo.DialTLSConfig(job.TLS()))
	}
	return options
}
