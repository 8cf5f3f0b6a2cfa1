// franz-go as a peer: one job for each line of stdin. See ../README.md.
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"runtime/debug"
)

func main() {
	// Memory is not what is compared, so it buys fewer collections.
	debug.SetGCPercent(400)
	for driver := bufio.NewScanner(os.Stdin); driver.Scan(); {
		switch job := parseJob(driver.Text()); job.text("mode") {
		case "version":
			fmt.Println(version())
		case "produce":
			fmt.Println(runProduce(job))
		case "latency":
			fmt.Println(runLatency(job))
		default:
			log.Fatal("unknown mode: ", driver.Text())
		}
	}
}

func version() string {
	info, _ := debug.ReadBuildInfo()
	for _, module := range info.Deps {
		if module.Path == "github.com/twmb/franz-go" {
			return module.Version[1:]
		}
	}
	return "unknown"
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
