// Command compare-iam compares package iampolicy, and eksaudit can, with iam-simulate on generated requests.
// Run it with make compare-iam.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"text/tabwriter"
)

const (
	leastRequests        = 5000
	leastDefinitePercent = 90
	// An outcome that is rarer than this, for any kind of policy, is hardly compared.
	fairPercent = 10
)

func main() {
	script := flag.String("oracle", "", "oracle.js, in a folder where iam-simulate is installed")
	seed := flag.Uint64("seed", 1, "seed of the generator")
	count := flag.Int("requests", 20000, "number of requests")
	flag.Parse()
	if err := run(*script, *seed, *count); err != nil {
		fmt.Fprintln(os.Stderr, "compare-iam:", err)
		os.Exit(1)
	}
}

func run(script string, seed uint64, count int) error {
	if script == "" || count < leastRequests {
		return fmt.Errorf("-oracle is required, and -requests must be at least %d", leastRequests)
	}
	g := generator{rand.New(rand.NewPCG(seed, 0))}
	trials := make([]trial, count)
	for i := range trials {
		trials[i] = g.trial()
	}
	theirs, err := askOracle(script, trials)
	if err != nil {
		return err
	}
	if err = compare(os.Stdout, trials, theirs); compareCan(os.Stdout, trials, theirs) > 0 {
		err = errors.Join(err, errors.New("eksaudit can and iam-simulate disagree"))
	}
	return err
}

// tally counts iampolicy's outcomes.
type tally map[outcome]int

func (t tally) total() int {
	return t[allowed] + t[explicitlyDenied] + t[implicitlyDenied] + t[unknown]
}

func (t tally) percent(o outcome) float64 { return 100 * float64(t[o]) / float64(max(t.total(), 1)) }

// compare prints every disagreement and the shares, and says what falls short.
func compare(w io.Writer, trials []trial, theirs []outcome) error {
	tallies := map[kind]tally{identityKind: {}, trustKind: {}, keyKind: {}}
	all, disagreements := tally{}, 0
	for i, t := range trials {
		ours := t.evaluate()
		tallies[t.kind][ours]++
		all[ours]++
		if !t.agrees(ours, theirs[i]) {
			disagreements++
			fmt.Fprintf(w, "request %d (%s): iampolicy says %s, iam-simulate says %s\n  %s\n  told to iampolicy: %+v\n",
				i, t.kind, ours, theirs[i], asJSON(t.simulation), t.told)
		}
	}

	var faults []error
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "policies\trequests\tallowed\texplicitly denied\timplicitly denied\tunknown")
	for _, k := range []kind{identityKind, trustKind, keyKind} {
		t := tallies[k]
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\n", k, t.total(), t[allowed], t[explicitlyDenied], t[implicitlyDenied], t[unknown])
		if min(t.percent(allowed), t.percent(explicitlyDenied), t.percent(implicitlyDenied)) < fairPercent {
			faults = append(faults, fmt.Errorf("an outcome has under %d%% of the %s requests", fairPercent, k))
		}
	}
	faults = append(faults, table.Flush())
	definite := 100 - all.percent(unknown)
	fmt.Fprintf(w, "%d requests, %.1f%% with a definite answer, %d disagreements\n", all.total(), definite, disagreements)
	if definite < leastDefinitePercent {
		faults = append(faults, fmt.Errorf("under %d%% of the answers are definite", leastDefinitePercent))
	}
	if disagreements > 0 {
		faults = append(faults, errors.New("iampolicy and iam-simulate disagree"))
	}
	return errors.Join(faults...)
}
