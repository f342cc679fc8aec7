// Cost prints what a deployment costs a month, from calls counted on a virtual clock and list prices.
package main

import (
	"fmt"
	"io"
	"os"
	"text/tabwriter"

	"golang.org/x/sync/errgroup"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
)

func main() {
	if err := run(os.Stdout, []mix{typical, isolated, regionWide, denied}); err != nil {
		fmt.Fprintln(os.Stderr, "cost:", err)
		os.Exit(1)
	}
}

func run(out io.Writer, mixes []mix) error {
	used := make([]usage, len(mixes))
	var group errgroup.Group
	for i, m := range mixes {
		group.Go(func() (err error) {
			used[i], err = measure(m)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	fmt.Fprintf(out, "USD for 30 days: %d clusters, %d events, defaults, us-east-1 list prices, no free tier.\n", clusters, monthlyEvents)
	fmt.Fprintf(out, "Counted over %.0f virtual hours of constructed events, with full journals:\n", mixSpan.Hours())
	bills := make([][]line, len(mixes))
	for i, m := range mixes {
		bills[i] = bill(used[i])
		fmt.Fprintf(out, "  %s: %s\n    %d events, %d sweeps and %d audits, of which %d read a cluster and %d kept a snapshot\n",
			m.name, m.about, used[i].routes, used[i].sweeps, used[i].audits, used[i].scans, used[i].snapshots)
	}
	if err := printBills(out, mixes, bills); err != nil {
		return err
	}
	printAssumptions(out)
	return nil
}

func printBills(out io.Writer, mixes []mix, bills [][]line) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "\nItem\t")
	for _, m := range mixes {
		fmt.Fprintf(table, "%s\tUSD\t", m.name)
	}
	fmt.Fprintln(table, "Price from")
	for row, first := range bills[0] {
		fmt.Fprintf(table, "%s\t", first.item)
		for _, lines := range bills {
			fmt.Fprintf(table, "%10.3f\t%.2f\t", lines[row].quantity, lines[row].cost())
		}
		fmt.Fprintln(table, first.source)
	}
	fmt.Fprint(table, "Total\t")
	for _, lines := range bills {
		fmt.Fprintf(table, "\t%.2f\t", total(lines))
	}
	fmt.Fprintln(table)
	return table.Flush()
}

func printAssumptions(out io.Writer) {
	fmt.Fprintln(out, "\nAssumed, not measured:")
	fmt.Fprintf(out, "  At %d MB, route takes %v, sweep %v and audit %v.\n", deployment.MemoryMB, routeTime, sweepTime, auditTime)
	fmt.Fprintf(out, "  Reading a cluster adds %v, and %v of rate limiting within %v of another.\n", scanTime, limiterWait, limiterRefill)
	fmt.Fprintf(out, "  No two snapshots are the same. A kept one takes %d KB and %v.\n", snapshotKB, keepTime)
	fmt.Fprintf(out, "  The queue has %d pollers, each billed every %v, and %d more requests a message.\n", pollers, longPoll, requestsPerMessage)
	fmt.Fprintf(out, "  A mail goes to %d addresses.\n", subscribers)
	fmt.Fprintf(out, "  KMS bills %d requests a publish, and %d for reading a cluster.\n", keyRequestsPerPublish, keyReadsPerScan)
	fmt.Fprintf(out, "  Lambda logs %d bytes of its own an invocation.\n", platformLogBytes)
	fmt.Fprintln(out, "  PagerDuty is off. Its secret is extra.")
	fmt.Fprintln(out, "  The account has a trail already, and IAM's events are forwarded from another region.")
	fmt.Fprintf(out, "  The key has not rotated yet. Its first and second rotation, seven years apart, each add %.2f a month.\n", keyUSD)
}
