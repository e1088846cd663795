package linksim

import (
	"math"
	"testing"
)

func FuzzUnmarshalText(f *testing.F) {
	for _, text := range []string{"150ms", "150ms,5%", "2s, 1s, 50%", "1.5ms,20us", "5%", "1s,NaN%"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var link, again Network
		if link.UnmarshalText([]byte(text)) != nil {
			return
		}
		if delay := link.newRandomizer().delay(); delay < 0 || delay > maxRoundTrip || !(link.Loss >= 0 && link.Loss <= maxLoss) {
			t.Fatalf("%v was taken, and delays by %v", &link, delay)
		}
		err := again.UnmarshalText([]byte(link.String()))
		if err != nil || again.RoundTrip != link.RoundTrip || again.Jitter != link.Jitter || math.Abs(again.Loss-link.Loss) > 1e-4 {
			t.Fatalf("%v came back as %v, %v", &link, &again, err)
		}
	})
}
