package players

import "time"

// clock is the driver's clock, less the time for which the server has been frozen. Grace periods,
// lingering, login time-outs and queues all go by it.
type clock struct {
	frozenAt time.Time     // It is zero unless the server is frozen.
	skipped  time.Duration // The length of all the freezes that have ended.
}

func (d *Directory) now() time.Time {
	now := d.clock.frozenAt
	if now.IsZero() {
		now = d.driver.Now()
	}
	return now.Add(-d.clock.skipped)
}

// Freeze stops the directory's time, so that nothing in it times out.
func (d *Directory) Freeze() {
	if d.clock.frozenAt.IsZero() {
		d.clock.frozenAt = d.driver.Now()
	}
}

// Thaw lets the directory's time go on from where Freeze stopped it.
func (d *Directory) Thaw() {
	if !d.clock.frozenAt.IsZero() {
		d.clock.skipped += d.driver.Now().Sub(d.clock.frozenAt)
		d.clock.frozenAt = time.Time{}
	}
}
