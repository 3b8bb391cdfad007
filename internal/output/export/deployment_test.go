package export

import (
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/engine"
)

func TestTheHeaderHasOnlyTheDeploymentThatTheScenarioHas(t *testing.T) {
	for _, tc := range []struct{ settings, has, lacks string }{
		{"", "", "pm2|Kubernetes|deployment|client|Connections"},
		{"cluster.processes=4", "instances: 4,|40 to db", "Kubernetes|client"},
		{"cluster.processes=3 cluster.machines=own machine.cpu_quota=1.1", "replicas: 3|cpu: 1100m|30 to db", "instances|livenessProbe"},
		{"liveness.every=10s liveness.timeout=200ms liveness.failures=5", "periodSeconds: 10\n|timeoutSeconds: 1 # it takes whole seconds, and the figures are for 200ms|failureThreshold: 5", "replicas|cpu:"},
		{"client.timeout=2s client.retries=2 client.backoff=100ms client.backoff_factor=3 client.jitter=0.5", "after 2s|2 times.|100ms before|3 times as long|50% off", "pm2|Kubernetes"},
	} {
		s := read(t, tc.settings)
		s.Resources = []engine.Resource{{Name: "db", Size: 10}}
		text := source(t, s, Options{})
		for want := range strings.SplitSeq(tc.has, "|") {
			if !strings.Contains(text, want) {
				t.Errorf("%s: no %q in\n%s", tc.settings, want, text)
			}
		}
		lines := strings.Join(module{Scenario: s}.deployment(), "\n")
		for unwanted := range strings.SplitSeq(tc.lacks, "|") {
			if strings.Contains(lines, unwanted) {
				t.Errorf("%s: %q is in\n%s", tc.settings, unwanted, lines)
			}
		}
	}
}
