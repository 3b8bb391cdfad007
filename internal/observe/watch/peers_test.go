package watch

import "testing"

// serve tells the session of n requests at once.
func (p *puppet) serve(n int) {
	for range n {
		p.answer("/", 200, 0, 0)
	}
	p.send()
}

func TestTheServerWithTheTrafficIsReported(t *testing.T) {
	for name, happen := range map[string]func(s *Session, first, second *puppet){
		"its fellow is slower to exit": func(s *Session, first, second *puppet) {
			second.send()
			first.serve(40)
			s.part(first.peer)
			second.send()
		},
		"its fellow drains at the end": func(s *Session, first, second *puppet) {
			second.send()
			first.serve(39)
			probes{s}.Reported()
			s.part(first.peer)
			second.serve(1)
		},
		"it listened second": func(_ *Session, _, second *puppet) { second.serve(40) },
		"it takes over after a crash": func(s *Session, first, second *puppet) {
			first.serve(1)
			s.part(first.peer)
			second.serve(40)
		},
		"another program answers sooner": func(_ *Session, first, second *puppet) {
			second.Program.Script = "upstream.js"
			second.serve(1)
			first.serve(40)
		},
		"another program drains at the end": func(s *Session, first, second *puppet) {
			second.Program.Script = "upstream.js"
			first.serve(40)
			probes{s}.Reported()
			s.part(first.peer)
			second.serve(1)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := noCommand()
			first, second := s.puppet(2).listen(), s.puppet(3).listen()
			first.send()
			happen(s, first, second)
			equal(t, "requests", s.Report().Requests.Offered, 40)
		})
	}
}
