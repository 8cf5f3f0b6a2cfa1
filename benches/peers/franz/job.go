package main

import (
	"log"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// job holds the name=value fields of one line from the driver.
type job map[string]string

func parseJob(line string) job {
	fields := job{}
	for field := range strings.FieldsSeq(line) {
		name, value, _ := strings.Cut(field, "=")
		fields[name] = value
	}
	return fields
}

func (j job) text(name string) string {
	return pick(j, name)
}

func (j job) number(name string) int {
	return must(strconv.Atoi(j.text(name)))
}

func (j job) millis(name string) time.Duration {
	return must(time.ParseDuration(j.text(name) + "ms"))
}

func (j job) client(options ...kgo.Opt) *kgo.Client {
	return must(kgo.NewClient(append(options, kgo.SeedBrokers(j.text("broker")), kgo.DisableClientMetrics())...))
}

func pick[T any](choices map[string]T, name string) T {
	choice, found := choices[name]
	if !found {
		log.Fatalf("%s is not among %v", name, choices)
	}
	return choice
}
