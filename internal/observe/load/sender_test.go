package load

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tuneloop/tuneloop/engine"
	"github.com/tuneloop/tuneloop/internal/testenv"
)

// sendTo sends half a second of requests, and returns what was asked for.
func sendTo(t *testing.T, handler http.HandlerFunc, request string) (*Sender, []string) {
	testenv.SkipIfShort(t, "it sends in real time")
	var mu sync.Mutex
	var paths []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		paths = append(paths, r.URL.Path)
		mu.Unlock()
		handler(w, r)
	}))
	requests, err := Read([]string{request})
	if err != nil {
		t.Fatal(err)
	}
	s := New(Options{Requests: requests, Seed: 1, Duration: 500 * time.Millisecond})
	s.Aim([]netip.AddrPort{netip.MustParseAddrPort(server.Listener.Addr().String())})
	s.Run(t.Context())
	server.Close()
	slices.Sort(paths)
	return s, paths
}

func TestASlowServiceIsSentTheSameRequestsAsAQuickOne(t *testing.T) {
	const request, delay = "GET /items/{{$randomInt 1 1000}}", 600 * time.Millisecond
	_, quick := sendTo(t, func(http.ResponseWriter, *http.Request) {}, request)
	s, slow := sendTo(t, func(http.ResponseWriter, *http.Request) { time.Sleep(delay) }, request)
	if len(quick) < 10 || !slices.Equal(quick, slow) {
		t.Errorf("the quick one had %v, and the slow one %v", quick, slow)
	}
	if f := s.Figures(nil); f.Requests.Completed != len(slow) || time.Duration(f.Latency.P50) < delay*9/10 {
		t.Errorf("the figures are %+v", f.Sent)
	}
}

func TestNoRedirectIsFollowedAndTheUserIsTold(t *testing.T) {
	s, paths := sendTo(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) }, "GET /account")
	if doubts := strings.Join(s.Doubts(), " "); slices.Contains(paths, "/login") || !strings.Contains(doubts, "GET /account are 302 Found") {
		t.Errorf("it asked for %v, and says %q", paths, doubts)
	}
}

func TestSomeBadInputForARouteIsNoDoubtOfItsFigures(t *testing.T) {
	requests, err := Read([]string{"GET /signup?name=ann", "GET /signup?name=!"})
	if err != nil {
		t.Fatal(err)
	}
	s := New(Options{Requests: requests})
	for range 10 {
		s.figures.add(1, engine.Completed, http.StatusBadRequest, time.Millisecond)
	}
	if doubts := s.Doubts(); len(doubts) != 1 {
		t.Errorf("with only bad input, it says %q", doubts)
	}
	for range 90 {
		s.figures.add(0, engine.Completed, http.StatusOK, time.Millisecond)
	}
	if doubts := s.Doubts(); doubts != nil {
		t.Errorf("it says %q", doubts)
	}
}

func TestOfSeveralPortsOnlyTheServicesAreSentTo(t *testing.T) {
	requests, err := Read([]string{"GET http://localhost:3000/a", "DELETE http://localhost:9200/b", "GET /c"})
	if err != nil {
		t.Fatal(err)
	}
	s := New(Options{Requests: requests})
	s.Aim([]netip.AddrPort{netip.MustParseAddrPort("127.0.0.1:3000")})
	for i, want := range []bool{true, false, true} {
		if _, isOurs := s.addressOf(&requests[i]); isOurs != want {
			t.Errorf("%s is sent: %v", requests[i].Name, isOurs)
		}
	}
	if doubts := strings.Join(s.Doubts(), " "); !strings.Contains(doubts, "DELETE /b is not sent") {
		t.Errorf("it says %q", doubts)
	}
}

func TestAPortThatIsNotTheServicesGetsNothing(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another server was asked") }))
	defer other.Close()
	if _, paths := sendTo(t, func(http.ResponseWriter, *http.Request) {}, "GET "+other.URL+"/a"); len(paths) == 0 {
		t.Error("the service was not asked")
	}
}
