// franz-go as a peer.
package main

import (
	"fmt"
	"runtime/debug"

	"github.com/twmb/franz-go/pkg/kgo"

	"klamm/peers/peer"
)

func main() {
	// More memory buys fewer collections.
	debug.SetGCPercent(400)
	peer.Serve("github.com/twmb/franz-go", map[string]func(peer.Job){
		"produce": func(job peer.Job) { fmt.Println(runProduce(job)) },
		"latency": func(job peer.Job) { fmt.Println(runLatency(job)) },
		"consume": runConsume,
	})
}

func connect(job peer.Job, options ...kgo.Opt) *kgo.Client {
	options = append(options, kgo.SeedBrokers(job.Text("broker")), kgo.DisableClientMetrics())
	return peer.Must(kgo.NewClient(options...))
}
