package kernel

import (
	"net"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/internal/testenv"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func TestARequestIsSeenBeforeItsConnectionIsAccepted(t *testing.T) {
	testenv.SkipIfShort(t, "it asks the kernel")
	for _, address := range []string{"127.0.0.1:0", "[::1]:0"} {
		t.Run(address, func(t *testing.T) {
			server, err := net.Listen("tcp", address)
			if err != nil {
				t.Skip("this machine cannot listen there:", err)
			}
			defer server.Close()
			checkArrivalIsSeen(t, server)
		})
	}
}

func checkArrivalIsSeen(t *testing.T, server net.Listener) {
	client, err := net.Dial("tcp", server.Addr().String())
	check.Must(t, err)
	defer func() { _ = client.Close() }()
	before := monotonic()
	_, err = client.Write([]byte("GET /"))
	check.Must(t, err)
	after := monotonic()

	var a Arrivals
	defer a.Close()
	var at time.Duration
	time.Sleep(100 * ms) // so that the time of looking is not that of arriving
	testenv.Eventually(func() (known bool) {
		a.Look(0, []int{server.Addr().(*net.TCPAddr).Port})
		at, known = a.At(client.LocalAddr().(*net.TCPAddr).Port, 0, monotonic())
		return known
	})
	if at < before-5*Grain || at > after+5*Grain {
		t.Errorf("it came at %v, and was sent from %v to %v", at, before, after)
	}
}
