package js_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"testing"

	"github.com/evanw/esbuild/pkg/api"
)

func TestWholeClientFitsItsBudgetMinifiedAndGzipped(t *testing.T) {
	built := api.Build(api.BuildOptions{
		EntryPoints: []string{"src/index.ts"}, Bundle: true, Format: api.FormatESModule, Target: api.ES2022,
		MinifyWhitespace: true, MinifyIdentifiers: true, MinifySyntax: true,
	})
	if len(built.Errors) > 0 {
		t.Fatal(built.Errors[0].Text)
	}
	var packed bytes.Buffer
	w, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	if err != nil {
		t.Fatal(err)
	}
	_, err = w.Write(built.OutputFiles[0].Contents)
	err = errors.Join(err, w.Close())
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("%d bytes", packed.Len())
	if packed.Len() > 22_170 {
		t.Fail()
	}
}
