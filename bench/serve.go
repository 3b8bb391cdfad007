package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os/exec"
	"regexp"
)

func serving(l *lab) ([]row, error) {
	const what = "`serve`, `/health` requests a second"
	if !l.find("wrk", []string{"wrk"}, "--version").found() {
		return []row{{what, "wrk is not installed", "", "at least 1×", "not compared"}}, nil
	}
	node := l.node()
	rates, err := inTurns(3,
		func() (float64, error) {
			return l.underLoad(l.command(l.tuneloop, "serve", idleScenario, "--headless", "--listen=127.0.0.1:0"))
		},
		node.ifFound(func() (float64, error) { return l.underLoad(l.command("node", "peers/health.cjs")) }))
	if err != nil {
		return nil, err
	}
	return []row{contest{what, node, rates[0], rates[1], number}.atLeast(1)}, nil
}

// underLoad starts a server that says where it listens, warms it up, and returns
// how many requests a second it answers.
func (l *lab) underLoad(server *exec.Cmd) (float64, error) {
	stderr, err := server.StderrPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return 0, err
	}
	defer func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	}()
	said, _ := bufio.NewReader(stderr).ReadString('\n')
	url := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(said)
	if url == "" {
		return 0, fmt.Errorf("%v said %q", server, said)
	}

	var out []byte
	for _, span := range []string{"1s", "3s"} {
		if out, err = output(l.command("wrk", "--threads=1", "--connections=64", "--duration="+span, url+"/health")); err != nil {
			return 0, err
		}
		if bytes.Contains(out, []byte("Non-2xx")) || bytes.Contains(out, []byte("Socket errors")) {
			return 0, fmt.Errorf("%v did not answer every request:\n%s", server, out)
		}
	}
	return figure(out, `Requests/sec: +([\d.]+)`)
}
