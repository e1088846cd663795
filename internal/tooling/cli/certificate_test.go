package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPEMFileHasALimit(t *testing.T) {
	name := filepath.Join(t.TempDir(), "cert.pem")
	for size, fits := range map[int]bool{1 << 20: true, 1<<20 + 1: false} {
		if err := os.WriteFile(name, make([]byte, size), 0o600); err != nil {
			t.Fatal(err)
		}
		if text, err := readPEM(name); fits && len(text) != size || !fits && (err == nil || !strings.Contains(err.Error(), "1 MiB")) {
			t.Errorf("of %d bytes, got %d and %v", size, len(text), err)
		}
	}
}
