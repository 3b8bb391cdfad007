//go:build unix

package watch

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/internal/measure/stats"
	"github.com/tuneloop/tuneloop/internal/testenv"
	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func needsNode20(t *testing.T) {
	if version, _ := exec.Command("node", "-v").Output(); bytes.HasPrefix(version, []byte("v18.")) {
		t.Skip("this framework needs Node 20")
	}
}

func TestAFrameworksRoutesKeepTheirNames(t *testing.T) {
	for _, framework := range []string{"express", "fastify", "koa", "hono", "honoAsModule"} {
		t.Run(framework, func(t *testing.T) {
			testenv.NeedPackage(t, strings.TrimSuffix(framework, "AsModule"))
			if framework != "express" {
				needsNode20(t)
			}
			s := start(t, Options{}, "node frameworks.cjs "+framework)
			s.get("/shops/north/products/kettle", "/shops/south/products/whisk?a=/b", "/shops/east/products/broken?a=/b", "/shops/west/products/pan?limited=1", "/missing")
			check.Equal(t, "routes", s.counts(5), map[string]int{"GET /shops/:shop/products/:slug": 4, "other": 1})
			check.Equal(t, "outcomes", s.Report().Requests, stats.Counts{Offered: 5, Completed: 3, Failed: 1, Rejected: 1})
		})
	}
}

func TestAnExpressRouteKeepsItsMount(t *testing.T) {
	s := start(t, Options{}, "node mounts.cjs")
	want := map[string]int{}
	paths := map[string]string{
		"/api/users/ann":           "/api/users/:id",
		"/api/orders/first":        "/api/orders/:id",
		"/orgs/orgs/v2/repos/x":    "/orgs/:org/v:version/repos/:repo",
		"/orgs/a%20b/vnew/repos/x": "/orgs/:org/v:version/repos/:repo",
		"/orgs/a%2Fb/v2/repos/x":   "/orgs/:org/v:version/repos/:repo",
		"/posts":                   "/posts",
		"/posts/hello":             "/posts/:id",
		"/tags":                    "/tags",
		"/tags/go":                 "/tags/:id",
		"/admin/home":              "/admin/:page",
		"/b/blue":                  "/b/:colour",
	}
	for path, route := range paths {
		s.get(path)
		want["GET "+route]++
	}
	check.Equal(t, "routes", s.counts(len(paths)), want)
}

func TestHTTP2RequestsAreCounted(t *testing.T) {
	for _, api := range []string{"streams", "fastify"} {
		t.Run(api, func(t *testing.T) {
			if api == "fastify" {
				needsNode20(t)
			}
			s := start(t, Options{}, "node http2.cjs "+api)
			check.Equal(t, "routes", s.counts(3), map[string]int{"GET /users/:id": 2, "GET /never": 1})
			check.Equal(t, "outcomes", s.Report().Requests, stats.Counts{Offered: 3, Completed: 1, Rejected: 1, Unfinished: 1})
		})
	}
}
