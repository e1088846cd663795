package console

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"strconv"
	"time"
)

// maxProfile is the most seconds of a CPU profile or a trace.
const maxProfile = 300

// serveProfile stands in for net/http/pprof, which when imported also serves itself, unguarded, on the default mux of
// any program that embeds a server.
func serveProfile(w http.ResponseWriter, r *http.Request) {
	switch name := r.PathValue("profile"); {
	case name == "profile":
		recordFor(w, r, "30", pprof.StartCPUProfile, pprof.StopCPUProfile)
	case name == "trace":
		recordFor(w, r, "1", trace.Start, trace.Stop)
	case pprof.Lookup(name) != nil:
		if gc, _ := strconv.Atoi(r.FormValue("gc")); gc > 0 { // a heap's profile is as of the last collection
			runtime.GC()
		}
		debug, _ := strconv.Atoi(r.FormValue("debug"))
		_ = pprof.Lookup(name).WriteTo(w, debug)
	default:
		if name != "" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, "The profiles are:\nprofile?seconds=30\ntrace?seconds=1\n")
		for _, profile := range pprof.Profiles() {
			_, _ = fmt.Fprintln(w, profile.Name())
		}
	}
}

func recordFor(w http.ResponseWriter, r *http.Request, usual string, start func(io.Writer) error, stop func()) {
	seconds, err := strconv.ParseFloat(cmp.Or(r.FormValue("seconds"), usual), 64)
	if err != nil || !(seconds > 0 && seconds <= maxProfile) {
		http.Error(w, fmt.Sprintf("seconds must be above 0, and at most %d", maxProfile), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	if err := start(w); err != nil {
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	defer stop()
	select {
	case <-time.After(time.Duration(seconds * float64(time.Second))):
	case <-r.Context().Done():
	}
}
