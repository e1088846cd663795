package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/orrery/orrery/sim"
)

const maxTeams = 6 // of a station

// Priority is how hard a team works: each officer takes 1, 2, 3 or 4 points off a fault in a second.
type Priority uint8

const normal Priority = 1

// Team works on the faults of its station's role in its location, which is a deck or a room.
type Team struct {
	Station  Station
	Name     string
	Location sim.Entity
	Priority Priority
	Orders   string
}

// Officer is one of the crew, on one team or none.
type Officer struct {
	Station Station
	Name    string
	Team    sim.Entity
}

// Changes holds any subset of a team's fields.
type Changes struct {
	Name     sim.Optional[string] `orrery:"max=40"`
	Location sim.Optional[sim.Entity]
	Priority sim.Optional[Priority]
	Orders   sim.Optional[string]               `orrery:"max=300"`
	Officers sim.Optional[sim.List[sim.Entity]] `orrery:"max=20"`
}

type (
	// FormTeam makes a team, with defaults for what it leaves out.
	FormTeam struct{ With Changes }
	// EditTeam makes all of its changes, or none.
	EditTeam struct {
		Team sim.Entity
		With Changes
	}
	// AddOfficer puts a free officer on a team.
	AddOfficer struct{ Team, Officer sim.Entity }
	// RemoveOfficer frees an officer.
	RemoveOfficer struct{ Team, Officer sim.Entity }
	// ClearTeam ends a team, and frees its officers.
	ClearTeam struct{ Team sim.Entity }
)

var (
	teamsOf    = sim.IndexBy(func(t Team) Station { return t.Station })
	officersOf = sim.IndexBy(func(o Officer) Officer { return Officer{Station: o.Station, Team: o.Team} })

	defaults = [...]Team{
		Damage:   {Name: "Repair team", Priority: normal, Orders: "Repair whatever is damaged."},
		Security: {Name: "Security detail", Priority: normal, Orders: "Detain any intruder."},
		Medical:  {Name: "Medical team", Priority: normal, Orders: "Treat the injured."},
	}
)

// members returns a team's officers, or for team 0 those who are free.
func members(w *sim.World, s Station, team sim.Entity) []sim.Entity {
	return officersOf.Find(w, Officer{Station: s, Team: team})
}

func formTeam(w *sim.World, player sim.Entity, c FormTeam) error {
	s := sim.Col[Station](w).Get(player)
	if s.Simulator == 0 {
		return errors.New("only a station forms teams")
	}
	others, free := teamsOf.Find(w, s), members(w, s, 0)
	if len(others) >= maxTeams {
		return fmt.Errorf("a station has at most %d teams; clear one first", maxTeams)
	}
	team := defaults[s.Role]
	team.Station, team.Location = s, w.Children(s.Simulator)[0]
	namesake := func(other sim.Entity) bool { return sim.Col[Team](w).Get(other).Name == team.Name }
	for n := 2; slices.ContainsFunc(others, namesake); n++ {
		team.Name = fmt.Sprint(defaults[s.Role].Name, " ", n)
	}
	c.With.Officers = sim.Some(c.With.Officers.Or(sim.ListOf(free[:min(len(free), 1)]...)))

	e := w.SpawnIn(s.Simulator, team, seenBy(s.group()))
	return editTeam(w, player, EditTeam{e, c.With})
}

// editTeam holds every rule about teams: the other commands are edits too.
func editTeam(w *sim.World, player sim.Entity, c EditTeam) error {
	teams, officers := sim.Col[Team](w), sim.Col[Officer](w)
	t := teams.Get(c.Team)
	if !teams.Has(c.Team) || t.Station != sim.Col[Station](w).Get(player) {
		return errors.New("that is not one of your teams")
	}
	t.Name, t.Location = c.With.Name.Or(t.Name), c.With.Location.Or(t.Location)
	t.Priority, t.Orders = c.With.Priority.Or(t.Priority), c.With.Orders.Or(t.Orders)
	before := members(w, t.Station, c.Team)
	after := c.With.Officers.Or(sim.ListOf(before...))

	if strings.TrimSpace(t.Name) == "" {
		return errors.New("give the team a name")
	}
	if !sim.Col[Deck](w).Has(t.Location) && !sim.Col[Room](w).Has(t.Location) || w.Root(t.Location) != t.Station.Simulator {
		return errors.New("a team goes to a deck or a room of its own ship")
	}
	for _, e := range after.All() {
		if o := officers.Get(e); o.Station != t.Station {
			return errors.New("that is not one of your officers")
		} else if o.Team != 0 && o.Team != c.Team {
			return fmt.Errorf("%s is on %s", o.Name, teams.Get(o.Team).Name)
		}
	}

	teams.Set(c.Team, t)
	for _, e := range before {
		officers.Mut(e).Team = 0
	}
	for _, e := range after.All() {
		officers.Mut(e).Team = c.Team
	}
	return nil
}

func setOfficers(w *sim.World, player, team sim.Entity, officers ...sim.Entity) error {
	return editTeam(w, player, EditTeam{team, Changes{Officers: sim.Some(sim.ListOf(officers...))}})
}

func addOfficer(w *sim.World, player sim.Entity, c AddOfficer) error {
	return setOfficers(w, player, c.Team, append(members(w, sim.Col[Station](w).Get(player), c.Team), c.Officer)...)
}

func removeOfficer(w *sim.World, player sim.Entity, c RemoveOfficer) error {
	now := members(w, sim.Col[Station](w).Get(player), c.Team)
	return setOfficers(w, player, c.Team, slices.DeleteFunc(now, func(e sim.Entity) bool { return e == c.Officer })...)
}

func clearTeam(w *sim.World, player sim.Entity, c ClearTeam) error {
	err := setOfficers(w, player, c.Team)
	if err == nil {
		w.Destroy(c.Team)
	}
	return err
}

// repair has each team work on one fault: the first that it finds, room by room.
func repair(w *sim.World) {
	teams := sim.Col[Team](w)
	for e := range sim.Join(teams) {
		t := teams.Get(e)
		rooms := []sim.Entity{t.Location}
		if sim.Col[Deck](w).Has(t.Location) {
			rooms = w.Children(t.Location)
		}
		for _, room := range rooms {
			if found := faultsIn.Find(w, Fault{Role: t.Station.Role, Room: room}); len(found) > 0 {
				pace := len(members(w, t.Station, e)) * int(t.Priority+1)
				fault := sim.Col[Fault](w).Mut(found[0])
				fault.Severity -= float64(pace) / float64(w.TickRate())
				if fault.Severity <= 0 {
					w.Destroy(found[0])
				}
				break
			}
		}
	}
}
