package main

import (
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"github.com/tuneloop/tuneloop/internal/observe/load"
)

const (
	loadRate = 3000
	loadTime = 4 * time.Second
	// vegetaVersion is that in go.mod.
	vegetaVersion = "12.13.0"

	helloServer = `const server = http.createServer((_, response) => response.end('{"ok":true}'));
		server.listen(0, '127.0.0.1', () => console.log('serving', process.pid, 'http://127.0.0.1:' + server.address().port + '/'));`
)

// loadCost is the CPU time that each load generator takes for a request, in microseconds.
func loadCost(l *lab) ([]row, error) {
	server, stop, err := l.startContender([]string{"node", "-e", helloServer})
	if err != nil {
		return nil, err
	}
	defer stop()
	autocannon := l.find("autocannon", []string{"node"}, "-p", "require('./services/node_modules/autocannon/package.json').version")
	costs, err := inTurns(3,
		inThisProcess(func() (int, error) { return l.sendAsTuneloop(server.url) }),
		inThisProcess(func() (int, error) { return sendAsVegeta(server.url), nil }),
		autocannon.ifFound(func() (float64, error) { return l.costOfAutocannon(server.url) }))
	if err != nil {
		return nil, err
	}
	const what = "CPU time of `--load` for a request, at 3,000 a second"
	micros := func(x float64) string { return number(x) + " µs" }
	return []row{
		contest{what, peer{name: "vegeta", version: vegetaVersion}, costs[0], costs[1], micros}.atMost(1),
		contest{what, autocannon, costs[0], costs[2], micros}.atMost(0.5),
	}, nil
}

// inThisProcess takes a function that returns how many of its requests were answered.
func inThisProcess(send func() (int, error)) trial {
	return func() (float64, error) {
		before, _ := cpuTime(os.Getpid()) // this process is running
		answered, err := send()
		after, _ := cpuTime(os.Getpid())
		return 1e6 * (after - before) / float64(answered), err
	}
}

func (l *lab) sendAsTuneloop(address string) (answered int, err error) {
	target, _ := url.Parse(address) // the server wrote it
	requests, err := load.Read([]string{"GET /"})
	if err != nil {
		return 0, err
	}
	sender := load.New(load.Options{Requests: requests, Duration: loadTime})
	_, shares := sender.Mix()
	sender.SetMix(loadRate, shares)
	sender.Aim([]netip.AddrPort{netip.MustParseAddrPort(target.Host)})
	sender.Run(l.ctx)
	return sender.Figures(nil).Requests.Completed, nil
}

func sendAsVegeta(address string) (answered int) {
	var metrics vegeta.Metrics
	targeter := vegeta.NewStaticTargeter(vegeta.Target{Method: "GET", URL: address})
	for result := range vegeta.NewAttacker().Attack(targeter, vegeta.Rate{Freq: loadRate, Per: time.Second}, loadTime, "") {
		metrics.Add(result)
	}
	return metrics.StatusCodes["200"]
}

// costOfAutocannon leaves out the time that it takes to load.
func (l *lab) costOfAutocannon(address string) (cost float64, err error) {
	script := fmt.Sprintf(`const autocannon = require('./services/node_modules/autocannon');
		const before = process.cpuUsage();
		autocannon({ url: %q, overallRate: %d, duration: %v }).then((result) => {
			const { user, system } = process.cpuUsage(before);
			console.log((user + system) / result['2xx']);
		});`, address, loadRate, loadTime.Seconds())
	err = decode(l.command("node", "-e", script), &cost)
	return cost, err
}
