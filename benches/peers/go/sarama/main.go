// Sarama as a peer, with one goroutine for each partition, as its users write it.
package main

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/IBM/sarama"

	"klamm/peers/peer"
)

var isolations = map[string]sarama.IsolationLevel{
	"read_uncommitted": sarama.ReadUncommitted,
	"read_committed":   sarama.ReadCommitted,
}

// pass is one reading of a topic, whose partitions have equal shares of the records.
type pass struct {
	share             int
	records, checksum atomic.Int64
	unfinished        sync.WaitGroup
}

func main() {
	// More memory buys fewer collections.
	debug.SetGCPercent(400)
	// Each record passes through a channel, which is cheapest within one thread.
	runtime.GOMAXPROCS(1)
	peer.Serve("github.com/IBM/sarama", map[string]func(peer.Job){"consume": consume})
}

func consume(job peer.Job) {
	p := &pass{share: job.Number("count") / job.Number("partitions")}
	p.unfinished.Add(job.Number("partitions"))
	start := p.assign
	if job.Has("group") {
		start = p.join
	}
	stop := start(job)
	p.unfinished.Wait()
	fmt.Println(p.records.Load(), p.checksum.Load())
	stop()
}

func (p *pass) assign(job peer.Job) (stop func()) {
	consumer := peer.Must(sarama.NewConsumer([]string{job.Text("broker")}, configure(job)))
	feeds := make([]sarama.PartitionConsumer, job.Number("partitions"))
	for index := range feeds {
		go func() {
			feeds[index] = peer.Must(consumer.ConsumePartition(job.Text("topic"), int32(index), 0))
			p.read(feeds[index].Messages(), func(*sarama.ConsumerMessage) {})
		}()
	}
	return func() {
		var closing sync.WaitGroup
		for _, feed := range feeds {
			closing.Go(func() { peer.Check(feed.Close()) })
		}
		closing.Wait()
		peer.Check(consumer.Close())
	}
}

func (p *pass) join(job peer.Job) (stop func()) {
	group := peer.Must(sarama.NewConsumerGroup([]string{job.Text("broker")}, job.Text("group"), configure(job)))
	ctx, cancel := context.WithCancel(context.Background())
	var session sync.WaitGroup
	session.Go(func() { peer.Check(group.Consume(ctx, []string{job.Text("topic")}, p)) })
	return func() {
		cancel()
		session.Wait()
		peer.Check(group.Close())
	}
}

func (p *pass) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (p *pass) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (p *pass) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	p.read(claim.Messages(), func(message *sarama.ConsumerMessage) { session.MarkMessage(message, "") })
	// Returning would end the session for the other partitions too.
	<-session.Context().Done()
	return nil
}

// read marks a record whenever no more are waiting, which is cheaper than marking each.
func (p *pass) read(messages <-chan *sarama.ConsumerMessage, mark func(*sarama.ConsumerMessage)) {
	count, sum := 0, 0
	for message := range messages {
		sum += peer.Checksum(message.Offset, message.Key, message.Value)
		for _, header := range message.Headers {
			sum += len(header.Value)
		}
		if len(messages) == 0 {
			mark(message)
		}
		if count++; count == p.share {
			break
		}
	}
	p.records.Add(int64(count))
	p.checksum.Add(int64(sum))
	p.unfinished.Done()
}

// configure has no switch for CRCs to set: Sarama always checks them.
func configure(job peer.Job) *sarama.Config {
	config := sarama.NewConfig()
	config.Version = sarama.V3_6_0_0
	if strings.HasPrefix(job.Text("kafka"), "0.") {
		config.Version = sarama.V0_10_2_0
	}
	config.ChannelBufferSize = 4096
	config.Metadata.Full = false
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	config.Consumer.IsolationLevel = peer.Pick(isolations, job.Text("isolation.level"))
	if job.Has("fetch.bytes") {
		config.Consumer.Fetch.Default = int32(job.Number("fetch.bytes"))
	}
	if job.Has("ca") {
		config.Net.TLS.Enable, config.Net.TLS.Config = true, job.TLS()
	}
	return config
}
