package panel

import (
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func TestRoutesAreShortenedByWhatTheyHaveInCommon(t *testing.T) {
	names := []string{"GET /api/v1/items/:collection", "GET /api/v1/users/me", "POST /api/v1/auth/login", "job digest"}
	for width, want := range map[int]string{
		30: strings.Join(names, ", "),
		24: "GET …/items/:collection, GET …/users/me, POST …/auth/login, job digest",
		19: "…/items/:collection, …/users/me, POST …/auth/login, job digest",
		14: "…/:collection, …/users/me, POST …/login, job digest",
	} {
		check.Equal(t, "the names", strings.Join(shortNames(names, width), ", "), want)
	}
}

func TestManyCallsInTurnAreAStaircase(t *testing.T) {
	var bars [][2]int
	for _, l := range withStairs([]waterfallLine{{bars: [][2]int{{0, 100}}}, {bars: [][2]int{{100, 400}, {410, 1000}}, repeats: 40}}, 4) {
		bars = append(bars, l.bars...)
	}
	check.Equal(t, "the bars", bars, [][2]int{{0, 100}, {100, 400}, {400, 700}, {700, 1000}})
}
