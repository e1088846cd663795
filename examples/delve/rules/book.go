package rules

import (
	"errors"
	"strings"

	"github.com/orrery/orrery/sim"
)

// Read is the command to be sent a book's [Page].
type Read struct{ Book sim.Entity }

// Write is the command to replace what a book says. It is durable: once it is answered, no crash loses the words.
type Write struct {
	Book  sim.Entity
	Title string `orrery:"max=30"`
	Text  string `orrery:"max=1000"`
}

// Page is the message with what a book says.
type Page struct {
	Book                sim.Entity
	Title, Author, Text string
}

// writing stays on the server, so that a book costs its bytes only when it is read. The title is the book's [Name].
type writing struct{ Author, Text string }

var bookTypes = sim.Types(
	sim.Command[Read]("read"),
	sim.Command[Write]("write", sim.Durable),
	sim.Message[Page]("page"),
	sim.Component[writing]("writing"),
)

var errNoBook = errors.New("that is not a book")

func read(w *sim.World, player sim.Entity, r Read) error {
	if err := reach(w, player, r.Book); err != nil {
		return err
	}
	if !is(w, r.Book, Book) {
		return errNoBook
	}
	words := sim.Col[writing](w).Get(r.Book)
	sim.Send(w, player, Page{Book: r.Book, Title: nameOf(w, r.Book), Author: words.Author, Text: words.Text})
	return nil
}

func write(w *sim.World, player sim.Entity, c Write) error {
	title := strings.TrimSpace(c.Title)
	switch err := own(w, player, c.Book); {
	case err != nil:
		return err
	case !is(w, c.Book, Book):
		return errNoBook
	case title == "":
		return errors.New("a book needs a title")
	}
	w.Add(c.Book, Name{title}, writing{Author: nameOf(w, player), Text: c.Text})
	return nil
}
