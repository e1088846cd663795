package replicate

// Cells counts the cells that the stream holds.
func (s *Stream) Cells() int { return len(s.cells.sectors) + len(s.cells.others) }

// Coded counts the chunks that have been coded for the newest frame.
func (s *Stream) Coded() int {
	count := len(s.sender.chunks.coded)
	for _, sender := range s.shared.senders {
		count += len(sender.chunks.coded)
	}
	return count
}

// Senders counts the senders among which the viewers are divided, or is 0 if they are not.
func (s *Stream) Senders() int { return len(s.shared.senders) }
