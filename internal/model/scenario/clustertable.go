package scenario

import (
	"slices"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/model/knob"
)

// clusterKnobs is the table of the keys for what stands in front of the processes.
func (s *Scenario) clusterKnobs() []Knob {
	cluster, client, liveness := &s.Cluster, &s.Client, &s.Liveness
	var (
		several  = unless(cluster.Processes > 1, "cluster.processes is 1")
		connects = unless(client.Connections > 0, "client.connections is 0")
		retries  = unless(client.Retries > 0, "client.retries is 0")
		backsOff = unless(client.Backoff > 0, "client.backoff is 0")
		probed   = unless(liveness.Every > 0, "liveness.every is 0")
	)
	return slices.Concat(group(GroupCluster,
		row(Processes, "processes", knob.Count(&cluster.Processes, 1, MaxProcesses), "Each has its own loop, workers and resources. One that is removed finishes its requests.").
			cures(Scaling, "1 2 3 4 5 6 8 10 12 16", raise(LoopFull, "loop-saturated")).ranked(rankProcesses),
		row("cluster.balance", "balance", knob.Choice(&cluster.Balance, engine.RoundRobin, engine.LeastOpen, engine.Sticky), "Which process gets a request: the next in turn, the one with fewest open, or the one that its connection is kept on, as under node:cluster.").needs(several).alsoForTune(),
		row(Machines, "", knob.Choice(&cluster.Machines, engine.SharedMachine, engine.OwnMachines), "Whether the processes share [machine], as under pm2, or have one each, as pods do."),
	), group(GroupClient,
		row("client.connections", "", knob.Count(&client.Connections, 0, maxQueue), "How many are open to each process at the start. A request that finds them all in use opens another; 0 is always enough.").notOnScreen(),
		row("client.keep_alive", "", knob.Duration(&client.KeepAlive, 0, 24*hour), "How long a connection stays open after an answer; 0 is for ever.").needs(connects).notOnScreen(),
		row("client.timeout", "client timeout", knob.Duration(&client.Timeout, 0, 24*hour), "How long a client waits for each attempt; 0 is for ever. The server does not notice that it left, and goes on working.").
			cures(Relaxing, "0s", raise(ClientTimeout, "timeout")),
		row("client.retries", "client retries", knob.Count(&client.Retries, 0, MaxRetries), "Further attempts after a timeout, a refusal or a process's death.").
			ranked(either(client.Retries > 0, rankRetries, 0)).
			cures(Rewriting, "0 1 2", lower(Retried, "retry-storm")).onlyIf(client.Retries > 0).noting("Any retry that stays should back off, with jitter."),
		row(Backoff, "backoff", knob.Duration(&client.Backoff, 0, hour), "The wait before the first retry.").needs(retries).
			cures(Rewriting, "100ms 500ms 1s 2s 5s 10s 30s", raise(Retried, "retry-storm")),
		row("client.backoff_factor", "backoff factor", knob.Between(&client.BackoffFactor, 1, 100), "Multiplies that wait for each retry after.").needs(retries, backsOff),
		row("client.jitter", "jitter", knob.Weight(&client.Jitter, 0.05, 1), "Takes up to this share off each wait, at random.").needs(retries, backsOff),
	), group(GroupLiveness,
		row("liveness.every", "probe every", knob.Duration(&liveness.Every, 0, hour), "The period of a liveness probe, which opens a connection to each process; 0 is none."),
		row("liveness.timeout", "probe timeout", knob.Duration(&liveness.Timeout, time.Millisecond, hour), "How long the probe waits for its answer.").needs(probed).
			cures(Rewriting, "1s 2s 5s 10s", raise(Killed, "probe-too-tight")),
		row("liveness.failures", "probe failures", knob.Count(&liveness.Failures, 1, 1000), "After this many in a row, the process is killed with its requests.").needs(probed).
			cures(Rewriting, "3 5 10", raise(Killed, "probe-too-tight")),
		row("liveness.restart", "restart time", knob.Duration(&liveness.Restart, 0, hour), "How long until a killed process serves again.").needs(probed),
	))
}
