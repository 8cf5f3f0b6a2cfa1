package peer

import (
	"crypto/tls"
	"crypto/x509"
	"log"
	"os"
	"strconv"
	"strings"
	"time"
)

// Job holds the name=value fields of one line from the driver.
type Job map[string]string

func parseJob(line string) Job {
	fields := Job{}
	for field := range strings.FieldsSeq(line) {
		name, value, _ := strings.Cut(field, "=")
		fields[name] = value
	}
	return fields
}

func (j Job) Has(name string) bool {
	_, found := j[name]
	return found
}

func (j Job) Text(name string) string {
	return Pick(j, name)
}

func (j Job) Number(name string) int {
	return Must(strconv.Atoi(j.Text(name)))
}

func (j Job) Millis(name string) time.Duration {
	return Must(time.ParseDuration(j.Text(name) + "ms"))
}

// TLS trusts the authority that the job names.
func (j Job) TLS() *tls.Config {
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(Must(os.ReadFile(j.Text("ca")))) {
		log.Fatal("no certificate in ", j.Text("ca"))
	}
	return &tls.Config{RootCAs: roots}
}

func Pick[T any](choices map[string]T, name string) T {
	choice, found := choices[name]
	if !found {
		log.Fatalf("%s is not among %v", name, choices)
	}
	return choice
}
