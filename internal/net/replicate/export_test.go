package replicate

// Cells counts the cells that the stream holds.
func (s *Stream) Cells() int { return len(s.cells.sectors) + len(s.cells.others) }

// Coded counts the chunks that have been coded for the newest frame.
func (s *Stream) Coded() int { return len(s.chunks.coded) }
