package export

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/format"
)

// deployment is the settings that belong outside the process. It is empty for a lone process
// with no CPU limit, probe or impatient clients.
func (m module) deployment() []string {
	return slices.Concat(
		section("For pm2, in ecosystem.config.js:", m.forPM2()),
		section("For Kubernetes, in the Deployment:", m.forKubernetes()),
		section("The figures assume of the deployment:", slices.Concat(m.ofCluster(), m.ofProbe())),
		section("The figures assume of each client:", m.ofClients()),
	)
}

func (m module) sharesMachine() bool { return m.Cluster.Processes > m.MachineCount() }

func (m module) forPM2() []string {
	if !m.sharesMachine() {
		return nil
	}
	return []string{`  exec_mode: "cluster",`, fmt.Sprintf("  instances: %d,", m.Cluster.Processes)}
}

func (m module) forKubernetes() (lines []string) {
	if m.MachineCount() > 1 {
		lines = append(lines, fmt.Sprintf("  replicas: %d", m.MachineCount()))
	}
	if quota := m.Machine.Quota; quota > 0 {
		lines = append(lines, "  resources: # of the container", fmt.Sprintf("    limits: { cpu: %.0fm }", math.Ceil(1000*quota-1e-6)))
	}
	if probe := m.Liveness; probe.Every > 0 {
		lines = append(lines, "  livenessProbe: # of the container, with your own httpGet",
			"    periodSeconds: "+wholeSeconds(probe.Every),
			"    timeoutSeconds: "+wholeSeconds(probe.Timeout),
			fmt.Sprintf("    failureThreshold: %d", probe.Failures))
	}
	return lines
}

// wholeSeconds rounds up, since a probe's fields take no fractions, and says so if it had to.
func wholeSeconds(d time.Duration) string {
	seconds := fmt.Sprintf("%.0f", math.Ceil(d.Seconds()))
	if d%time.Second != 0 {
		return fmt.Sprintf("%s # it takes whole seconds, and the figures are for %v", seconds, d)
	}
	return seconds
}

var balanceMeanings = [...]string{
	engine.RoundRobin: "Each request goes to the next process in turn. pm2 and a Service balance connections, not requests.",
	engine.LeastOpen:  "Each request goes to the process with the fewest open. That takes a proxy, such as nginx with least_conn.",
	engine.Sticky:     "Clients keep their connections, and each new one goes to the next process in turn.",
}

func (m module) ofCluster() (lines []string) {
	if m.Cluster.Processes < 2 {
		return nil
	}
	lines = append(lines, "  "+balanceMeanings[m.Cluster.Balance])
	if len(m.Resources) > 0 {
		lines = append(lines, fmt.Sprintf("  Connections from all %d processes come to %s.", m.Cluster.Processes, m.Connections()))
	}
	return lines
}

func (m module) ofProbe() (lines []string) {
	if m.Liveness.Every == 0 {
		return nil
	}
	lines = append(lines, fmt.Sprintf("  A killed process serves again after %v.", m.Liveness.Restart))
	if m.sharesMachine() {
		lines = append(lines, "  Each process is probed and killed by itself. Kubernetes would restart the whole container.")
	}
	return lines
}

func (m module) ofClients() (lines []string) {
	client := m.Client
	if client.Timeout > 0 {
		lines = append(lines, fmt.Sprintf("  It gives up on an attempt after %v.", client.Timeout))
	}
	if client.Retries == 0 {
		return lines
	}
	lines = append(lines, fmt.Sprintf("  After a timeout, a refusal or a lost connection it tries again, up to %s.", format.Count(client.Retries, "time")))
	if client.Backoff == 0 {
		return append(lines, "  It does not wait between attempts.")
	}
	wait := fmt.Sprintf("  It waits %v before the first retry", client.Backoff)
	if client.Retries > 1 && client.BackoffFactor > 1 {
		wait += fmt.Sprintf(", and %g times as long before each next one", client.BackoffFactor)
	}
	lines = append(lines, wait+".")
	if client.Jitter > 0 {
		lines = append(lines, fmt.Sprintf("  It takes up to %.3g%% off each wait, at random.", 100*client.Jitter))
	}
	return lines
}
