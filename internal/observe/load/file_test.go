package load

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func readFile(t *testing.T, text string) ([]Request, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "app.http")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return Read([]string{path})
}

// sent is what goes on the wire for each request, with | for the end of a header.
func sent(requests []Request) string {
	var text []byte
	for _, r := range requests {
		text = r.appendTo(text, 80, rand.New(rand.NewPCG(1, 1)))
	}
	return strings.ReplaceAll(string(text), "\r\n", "|")
}

const clean = `@token = {{$processEnv LOAD_TOKEN}}

# @share 9
GET /products/{{$randomInt 7 8}}
Authorization: Bearer {{token}}

###
POST http://localhost:3000/login
Content-Type: application/json

{"name":
 "ann"}
`

func TestAFileGivesTheSameRequestsHoweverItWasSaved(t *testing.T) {
	t.Setenv("LOAD_TOKEN", "abc")
	const want = "GET /products/7 HTTP/1.1|Authorization: Bearer abc|Host: localhost:80||" +
		"POST /login HTTP/1.1|Content-Type: application/json|Host: localhost:80|Content-Length: 16||{\"name\":\n \"ann\"}"
	for name, text := range map[string]string{
		"clean":                clean,
		"a mark and CRLF":      "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"spaces at the end":    strings.TrimSpace(clean) + " \n \n",
		"lower case":           strings.NewReplacer("GET", "get", "POST", "post", "@share", "@Share").Replace(clean),
		"titles and versions":  "### My requests\n\n" + strings.NewReplacer("###", "### Log in\n// @name login", "/login", "/login HTTP/1.1").Replace(clean) + "\n\n###\n",
		"an editor's handler":  clean + "\n> {%\n client.log(1)\n%}\n",
		"a length of its own":  strings.Replace(clean, "Content-Type", "Content-Length: 3\nContent-Type", 1),
		"a variable set below": strings.Replace(clean, "http://localhost:3000", "{{base}}", 1) + "###\n@base = http://127.0.0.1:3000",
	} {
		requests, err := readFile(t, text)
		if err != nil || sent(requests) != want || requests[0].Share != 9 || requests[1].Share != 1 {
			t.Errorf("%s: %v, %s", name, err, sent(requests))
		}
	}
}

func TestABadFileIsRefusedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"GET https://example.com/":               `app.http:1: "example.com" is not allowed`,
		"GET /\nHost: example.com":               `app.http:2: "example.com" is not allowed`,
		"GET http://localhost@example.com/":      `app.http:1: "example.com" is not allowed`,
		"\nGET /{{id}}":                          "app.http:2: {{id}} is not set",
		"GET /\nA: {{$processEnv NOT_SET_EVER}}": "app.http:2: the environment variable NOT_SET_EVER is not set",
		"@a = x{{a}}\nGET /{{a}}":                "app.http:2: a variable here refers to itself",
		"GET /{{$randomInt 5 5}}":                "app.http:1: {{$randomInt 5 5}}: the second number",
		"GET /a\n\nGET /b":                       "app.http:3: another request begins here",
		"POST /a\n{\"no\": \"gap\"}":             "app.http:2: ",
		"# @share many\nGET /":                   "app.http:1: @share",
		"# @share 0\nGET /":                      "nothing to send",
		"GET /\nAuthorization Bearer hush":       `app.http:2: "Authorization" begins no header`,
		"FETCH things":                           "app.http:1: ",
		"# only a comment":                       "it has no request",
	} {
		if _, err := readFile(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %s", text, err, want)
		}
	}
}

func TestANameHoldsNoValue(t *testing.T) {
	t.Setenv("LOAD_TEAM", "hushteam")
	requests, err := Read([]string{"GET /teams/{{$processEnv LOAD_TEAM}}/people?key=hushkey"})
	if err != nil || requests[0].Name != "GET /teams/:id/people" {
		t.Fatal(requests, err)
	}
	routes := []string{"POST /teams/:team/people", "GET /teams/*", "GET /teams/[team]/people", "GET /teams/:team"}
	if route := requests[0].Route(routes); route != routes[2] {
		t.Errorf("its route is %s, want the service's own pattern with the most words", route)
	}
}

func TestARequestThatWasSeenIsRepeatedWithoutItsConditions(t *testing.T) {
	r, ok := Seen("/a?b=c", []string{"Host", "shop", "If-None-Match", "1", "Cookie", "d"}, 80, []string{"GET /a"})
	if got := sent([]Request{r}); !ok || r.Name != "GET /a" || got != "GET /a?b=c HTTP/1.1|Host: shop|Cookie: d||" {
		t.Error(ok, r.Name, got)
	}
	if _, ok := Seen("http://example.com/", nil, 80, nil); ok {
		t.Error("a request for a proxy would be repeated")
	}
}
