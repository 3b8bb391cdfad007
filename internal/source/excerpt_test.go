package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func script(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	check.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func textOf(lines []Line) string {
	var texts []string
	for _, line := range lines {
		texts = append(texts, line.String())
	}
	return strings.Join(texts, "\n")
}

func TestASharedExcerptHasNoStringAndNoComment(t *testing.T) {
	for code, want := range map[string]string{
		`new Sequelize('shop', "admin", 'hunter') // or hunter`:    `new Sequelize('…', "…", '…') // …`,
		"const key = `\nhunter\n${part}hunter`;":                   "const key = `\n…\n${part}…`;",
		`query('select a from b where c = "hunter"')`:              `query('…"')`,
		`log('update hunter now')`:                                 `log('…')`,
		`@Get() f(n: number) { while(i<n) i+=k; return this.#a; }`: `@Get() f(n: number) { while(i<n) i+=k; return this.#a; }`,
		"/* hunter\n * hunter */ go();":                            "/* …\n * … */ go();",
		`await pool.query('SELECT * FROM a WHERE b=$1')`:           `await pool.query('SELECT * FROM a WHERE b=$1')`,
		`await pool.query("SELECT * FROM a WHERE b='hunter'")`:     `await pool.query("…'")`,
	} {
		check.Equal(t, code, textOf(SharedExcerpt(script(t, "a.js", code), 1, 9)), want)
	}
	check.Equal(t, "from within a string", textOf(SharedExcerpt(script(t, "a.js", "key = `\nhunter\n`"), 2, 2)), "…")
}

func TestAnExcerptIsOfAScriptAlone(t *testing.T) {
	for name, want := range map[string]string{"a.ts": "if (a) {\n  b('c');\n", "a.env": ""} {
		check.Equal(t, name, textOf(Excerpt(script(t, name, "{\r\n\tif (a) {\r\n\t\tb('c');\r\n"), 2, 9)), want)
	}
}
