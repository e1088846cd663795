package js_test

import (
	"bytes"
	"compress/gzip"
	"testing"

	"github.com/evanw/esbuild/pkg/api"
)

func TestWholeClientFitsIn20KBMinifiedAndGzipped(t *testing.T) {
	built := api.Build(api.BuildOptions{
		EntryPoints: []string{"src/index.ts"}, Bundle: true, Format: api.FormatESModule, Target: api.ES2022,
		MinifyWhitespace: true, MinifyIdentifiers: true, MinifySyntax: true,
	})
	if len(built.Errors) > 0 {
		t.Fatal(built.Errors[0].Text)
	}
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	_, _ = w.Write(built.OutputFiles[0].Contents)
	_ = w.Close()
	if t.Logf("%d bytes", packed.Len()); packed.Len() > 20_000 {
		t.Fail()
	}
}
