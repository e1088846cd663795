package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/orrery/orrery/internal/storage/store/pgtest"
)

func TestDataMovesUpToPostgresAndComesBackInABackup(t *testing.T) {
	withCoin(t)
	server := pgtest.Start(t)
	url := server.Database()
	run(t, "", "export", "--postgres", url).want(t, 1, "there is no store in this database")

	before := run(t, "", "export").want(t, 0, "").stdout
	said := run(t, before, "import", "--postgres", url).want(t, 0, "Imported into PostgreSQL at "+server.Addr).stderr
	said += run(t, exportOf(8), "import", "--postgres", url).want(t, 1, "already has data").stderr
	run(t, exportOf(`"many"`), "import", "--postgres", url, "--overwrite").want(t, 1, "line 3")
	if after := run(t, "", "export", "--postgres", url).want(t, 0, "").stdout; after != before {
		t.Errorf("exported\n%s\nafter importing\n%s", after, before)
	}

	must(t, os.Mkdir("restored", 0o700))
	said += run(t, "", "backup", "restored/orrery.db", "--postgres", url).want(t, 0, "Backed up PostgreSQL").stderr
	run(t, "", "backup", "restored/orrery.db", "--postgres", url).want(t, 1, "choose another name")
	wantFiles(t, "restored", "orrery.db")
	wantCoin(t, "restored", 7)
	if strings.Contains(said, pgtest.Password) {
		t.Errorf("the password was shown: %s", said)
	}
}
