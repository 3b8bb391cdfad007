package source

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tuneloop/tuneloop/internal/testenv/check"
)

func TestAnExcerptHasNoCredential(t *testing.T) {
	for line, want := range map[string]string{
		`const apiKey = process.env.KEY ?? 'hunter';`:    `const apiKey = process.env.KEY ?? '…';`,
		`get('/a', { Authorization: "Basic abc" })`:      `get('/a', { Authorization: "…" })`,
		"fetch(`/a?token=abc`)":                          "fetch(`…`)",
		`new Pool('postgres://ann:hunter@db/shop')`:      `new Pool('postgres://…@db/shop')`,
		`new Client('live_4eC39HqLyjWDarjtT1zd')`:        `new Client('…')`,
		`await pool.query('SELECT * FROM a WHERE b=$1')`: `await pool.query('SELECT * FROM a WHERE b=$1')`,
		`renderInvoiceAsBase64Document(row)`:             `renderInvoiceAsBase64Document(row)`,
	} {
		check.Equal(t, line, withoutCredentials(line), want)
	}
}

func TestAnExcerptIsOfAScriptAlone(t *testing.T) {
	for name, want := range map[string][]Line{"a.ts": {{2, "if (a) {"}, {3, "  b();"}, {4, ""}}, "a.env": nil} {
		path := filepath.Join(t.TempDir(), name)
		check.Must(t, os.WriteFile(path, []byte("{\r\n\tif (a) {\r\n\t\tb();\r\n"), 0o600))
		check.Equal(t, name, Excerpt(path, 2, 9), want)
	}
}
