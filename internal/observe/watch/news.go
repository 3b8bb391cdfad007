package watch

import "time"

// newsTime is how long a piece of news is shown.
const newsTime = 30 * time.Second

// news is a sentence on something that has just happened.
type news struct {
	text string
	at   time.Time
}

func (n *news) tell(text string) { *n = news{text, time.Now()} }

// current is "" once it is stale.
func (n *news) current() string {
	if time.Since(n.at) > newsTime {
		return ""
	}
	return n.text
}
