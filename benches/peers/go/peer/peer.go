// Package peer is what the peers in Go share. See ../../README.md.
package peer

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"runtime/debug"
)

// Serve does a job for each line of stdin. The version that it answers with is that of module.
func Serve(module string, modes map[string]func(Job)) {
	modes["version"] = func(Job) { fmt.Println(version(module)) }
	for driver := bufio.NewScanner(os.Stdin); driver.Scan(); {
		job := parseJob(driver.Text())
		Pick(modes, job.Text("mode"))(job)
	}
}

func version(path string) string {
	info, _ := debug.ReadBuildInfo()
	for _, module := range info.Deps {
		if module.Path == path {
			return module.Version[1:]
		}
	}
	return "unknown"
}

// Checksum is a record's share of the checksum, but for its headers.
func Checksum(offset int64, key, value []byte) int {
	return int(offset) + len(key) + len(value) + int(value[len(value)-1])
}

func Check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Must[T any](value T, err error) T {
	Check(err)
	return value
}
