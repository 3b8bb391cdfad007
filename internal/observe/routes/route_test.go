package routes

import (
	"strings"
	"testing"
)

func TestAURLIsFoldedByItsShape(t *testing.T) {
	for url, want := range map[string]string{
		"/":                                       "/",
		"/users/42?next=/a/7#top":                 "/users/:id",
		"/users/42/orders/7/":                     "/users/:id/orders/:id",
		"https://shop.example:8443/users/42":      "/users/:id",
		"http://shop.example?x=1":                 "/",
		"/go/http://shop.example":                 "/go/http://shop.example",
		"/r/0ae068e5-117a-479e-a8bd-2ddceddd24b6": "/r/:id",
		"/r/507f1f77bcf86cd799439011":             "/r/:id",
		"/r/01ARZ3NDEKTSV4RRFFQ69G5FAV":           "/r/:id",
		"/r/V1StGXR8_Z5jdHi6B-myT":                "/r/:id",
		"/r/cus_NffrFeUfNV2Hib":                   "/r/:id",
		"/r/INV-20931":                            "/r/:id",
		"/r/2026-12-25":                           "/r/:id",
		"/r/a@shop.example":                       "/r/:id",
		"/r/a%40shop.io":                          "/r/:id",
		"/r/kqzvhwtrmxpl":                         "/r/:id",
		"/cart;jsessionid=abc":                    "/cart",
		"/:lang?/about?a=/:b?/c":                  "/:lang?/about",
		"/posts/:page?":                           "/posts/:page?",
		"/r/7.pdf":                                "/r/:id.pdf",
		"/" + strings.Repeat("é", 500):            "/" + strings.Repeat("é", 96) + "…",
	} {
		if got := OfURL("get ", url); got != "GET "+want {
			t.Errorf("%s is %q, want %q", url, got, "GET "+want)
		}
	}
}

func TestWordsAreNotIDs(t *testing.T) {
	for _, path := range []string{
		"/api/v2/oauth2/sha256/s3/2fa/i18n", "/feed/decade/facade", "/favicon.ico", "/.well-known/openid-configuration",
		"/getUserProfileByEmailAddress", "/users/:userId/{order}/*", "/@scope/name", "/café", "/healthcheck/xmlrpc.php/graphql",
	} {
		if got := OfURL("", path); got != path {
			t.Errorf("%s became %s", path, got)
		}
	}
}
